#include "report/suppression_file.h"

namespace mylna::report {
namespace {

// Blocks that a language's runtime makes once and keeps until the process ends, and errors of its own that
// nothing but a name tells from the program's.
constexpr std::string_view kDefaultSuppressions = R"({
   HotSpot: G1 predicts its pauses from a survival rate that it has not yet measured
   Memcheck:Cond
   obj:*/libjvm.so
   ...
   fun:_ZN*G1*
}
{
   HotSpot: its crash report explains each slot of the stack
   Memcheck:Cond
   ...
   fun:_ZN7VMError6reportE*
}
{
   HotSpot: its crash report prints each slot of the stack
   Memcheck:Value8
   ...
   fun:_ZN7VMError6reportE*
}
{
   HotSpot: its crash report prints the memory that registers point to
   Memcheck:Addr1
   ...
   fun:_ZN7VMError6reportE*
}
{
   HotSpot: its crash report asks whether each register is a handle, with a load that may fault
   Memcheck:Addr8
   fun:SafeFetchN*
   ...
   fun:_ZN7VMError6reportE*
}
{
   Ruby: its compiler compares the number of a syntax node that it made without one
   Memcheck:Cond
   obj:*/libruby*.so*
   fun:rb_iseq_compile_node
}
{
   glibc: the TLS table of a live thread
   Memcheck:Leak
   match-leak-kinds: possible,reachable
   fun:*alloc
   ...
   fun:_dl_allocate_tls*
}
{
   glibc: the TLS table of a live thread, grown
   Memcheck:Leak
   match-leak-kinds: possible,reachable
   fun:*alloc
   ...
   fun:__tls_get_addr*
}
{
   libstdc++: the emergency pool for exceptions
   Memcheck:Leak
   match-leak-kinds: reachable
   fun:malloc
   obj:*/libstdc++.so*
   ...
   obj:*/ld-*.so*
}
{
   libstdc++: the emergency pool for exceptions, linked statically
   Memcheck:Leak
   match-leak-kinds: reachable
   fun:malloc
   ...
   fun:_GLOBAL__sub_I_eh_alloc.cc
}
{
   tcmalloc: the extension object that it replaces at start-up
   Memcheck:Leak
   fun:_Znwm
   fun:_ZN15MallocExtension8RegisterEPS_
}
{
   TBB: what its scheduler keeps for workers that are alive at exit
   Memcheck:Leak
   match-leak-kinds: possible,reachable
   fun:*
   fun:_ZN3tbb6detail2r122cache_aligned_allocateEm
   obj:*/libtbb.so*
}
{
   GNAT: the environment task
   Memcheck:Leak
   match-leak-kinds: possible,reachable
   fun:malloc
   ...
   fun:system__tasking__initialize
}
{
   GNAT: a task's control block
   Memcheck:Leak
   match-leak-kinds: possible,reachable
   fun:malloc
   ...
   fun:system__tasking__stages__create_task
}
{
   GNAT: the control block of a foreign thread
   Memcheck:Leak
   match-leak-kinds: possible,reachable
   fun:malloc
   ...
   fun:system__task_primitives__operations__register_foreign_thread
}
{
   Rust: the main thread's handle
   Memcheck:Leak
   match-leak-kinds: possible,reachable
   fun:malloc
   ...
   fun:std::thread::*Thread*::new*
   ...
   fun:std::rt::lang_start_internal*
}
{
   Rust: the main thread's handle, made on demand
   Memcheck:Leak
   match-leak-kinds: possible,reachable
   fun:malloc
   ...
   fun:std::thread::current::init_current*
}
{
   Rust: the table of stack guards
   Memcheck:Leak
   match-leak-kinds: possible,reachable
   fun:malloc
   ...
   fun:std::sys::*stack_overflow::thread_info::set_current_info*
}
)";

}  // namespace

std::vector<Suppression> load_suppressions(const options::Options& options) {
  std::vector<Suppression> entries;
  for (const std::string& file : options.suppression_files) {
    for (Suppression& entry : findings::read_suppressions(file, options.tool))
      entries.push_back(std::move(entry));
  }
  if (!options.default_suppressions) return entries;
  // Nearly every program ends with reachable blocks, and matching them means reading debug information.
  // So the default entries look at those only if the user does.
  constexpr auto kReachable = options::LeakKind::kReachable;
  const bool reachable_matters = options.memcheck.show_leak_kinds.has(kReachable) ||
                                 options.memcheck.errors_for_leak_kinds.has(kReachable);
  for (Suppression& entry : findings::parse_suppressions(kDefaultSuppressions, "<default>")) {
    entry.is_default = true;
    if (!reachable_matters) entry.leak_kinds.set(kReachable, false);
    entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace mylna::report
