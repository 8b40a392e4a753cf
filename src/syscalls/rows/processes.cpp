// Making, ending and waiting for processes and threads.

#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <linux/sched.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

void check_string_array(const Argument& array, std::string_view first_label, std::string_view later_label) {
  for (Address slot = array.value();; slot += sizeof(Address)) {
    array.reads(array.label(), slot, sizeof(Address));
    const Address string = array.load<Address>(slot).value_or(0);
    if (string == 0) return;
    array.reads_string(slot == array.value() ? first_label : later_label, string);
  }
}

constexpr Shape kArgumentStrings = {
    [](const Argument& array) { check_string_array(array, "argv[0]", "argv[i]"); }};
constexpr Shape kEnvironmentStrings = {
    [](const Argument& array) { check_string_array(array, "envp[i]", "envp[i]"); }};

// What the kernel stores for a new child. `result` is 0 in the child.
struct CloneTargets {
  std::uint64_t flags;
  Address pidfd, parent_tid, child_tid;

  void check(const Argument& argument) const {
    if ((flags & CLONE_PIDFD) != 0) argument.will_write("pidfd", pidfd, sizeof(int));
    if ((flags & CLONE_PARENT_SETTID) != 0) argument.will_write("parent_tidptr", parent_tid, sizeof(pid_t));
    if ((flags & CLONE_CHILD_SETTID) != 0 && child_tid != 0)
      argument.will_write("child_tidptr", child_tid, sizeof(pid_t));
  }

  void mark(const Argument& argument, std::uint64_t result) const {
    const bool in_child = result == 0;
    if ((flags & CLONE_PIDFD) != 0 && !in_child) argument.wrote_fd(pidfd);
    if ((flags & CLONE_PARENT_SETTID) != 0 && !in_child) argument.wrote(parent_tid, sizeof(pid_t));
    if ((flags & CLONE_CHILD_SETTID) != 0 && child_tid != 0 && (in_child || (flags & CLONE_VM) != 0)) {
      argument.wrote(child_tid, sizeof(pid_t));
    }
  }
};

CloneTargets targets_of_clone(const Argument& flags) {
  const Address parent_tid = flags.sibling("parent_tidptr");
  return {flags.value(), parent_tid, parent_tid, flags.sibling("child_tidptr")};
}

CloneTargets targets_of_clone3(const Argument& record) {
  clone_args args = {};
  if (!record.observer().copy_in(&args, record.value(), CLONE_ARGS_SIZE_VER0)) return {};
  return {args.flags, args.pidfd, args.parent_tid, args.child_tid};
}

constexpr Shape kCloneFlags = {
    [](const Argument& flags) { targets_of_clone(flags).check(flags); },
    [](const Argument& flags, std::uint64_t result) { targets_of_clone(flags).mark(flags, result); }};

constexpr Shape kCloneArgs = {
    [](const Argument& record) {
      record.reads(record.label(), record.value(), std::min(record.count(), kPageSize));
      targets_of_clone3(record).check(record);
    },
    [](const Argument& record, std::uint64_t result) { targets_of_clone3(record).mark(record, result); }};

constexpr Param kArgv = shaped("argv", kArgumentStrings).or_null();
constexpr Param kEnvp = shaped("envp", kEnvironmentStrings).or_null();

constexpr Row kProcessTable[] = {
    {MYLNA_CALL(fork)},
    {MYLNA_CALL(vfork)},
    {MYLNA_CALL(clone),
     {shaped("flags", kCloneFlags), i64("child_stack"),
      i64("parent_tidptr").only_if(has_any<0, CLONE_PARENT_SETTID | CLONE_PIDFD>),
      i64("child_tidptr").only_if(has_any<0, CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID>),
      i64("tlsinfo").only_if(has_any<0, CLONE_SETTLS>)}},
    {MYLNA_CALL(clone3), {shaped("cl_args", kCloneArgs, "size"), i64("size")}},
    {MYLNA_CALL(execve), {text("filename"), kArgv, kEnvp}},
    {MYLNA_CALL(execveat), {directory("fd"), text("filename"), kArgv, kEnvp, i32("flags")}},
    {MYLNA_CALL(exit), {i32("status")}},
    {MYLNA_CALL(exit_group), {i32("status")}},
    {MYLNA_CALL(wait4),
     {i32("pid"), out<int>("status").or_null().filled(Fill::kIfPositive), i32("options"),
      out<rusage>("rusage").or_null().filled(Fill::kIfPositive)}},
    registers_as("sys_waitid",
                 {MYLNA_CALL(waitid),
                  {i32("which"), i32("pid").only_if(differs<0, P_ALL>), out<siginfo_t>("infop").or_null(),
                   i32("options"), out<rusage>("ru").or_null()}}),

    {MYLNA_CALL(set_tid_address), {i64("tidptr")}},
    {MYLNA_CALL(rseq), {i64("rseq"), i32("rseq_len"), i32("flags"), i32("sig")}},
    {kRseqSliceYield, "rseq_slice_yield"},
    {MYLNA_CALL(restart_syscall)},
    {MYLNA_CALL(unshare), {i32("flags")}},
    {MYLNA_CALL(setns), {fd(), i32("nstype")}},
    {kListns,
     "listns",
     {shaped("req", kSelfSizedIn), received("ns_ids", array_of<std::uint64_t>("nr_ns_ids")), i64("nr_ns_ids"),
      i32("flags")}},
    {MYLNA_CALL(personality), {i32("persona")}},
    {MYLNA_CALL(pidfd_open), {i32("pid"), i32("flags")}, kOpensFd},
    {MYLNA_CALL(pidfd_getfd), {fd("pidfd"), i32("targetfd"), i32("flags")}, kOpensFd},

    {MYLNA_CALL(getrlimit), {i32("resource"), out<rlimit>("rlim")}},
    {MYLNA_CALL(setrlimit), {i32("resource"), in<rlimit>("rlim")}},
    memory_as("rlimit64", {MYLNA_CALL(prlimit64),
                           {i32("pid"), i32("resource"), in<rlimit>("new_rlim").or_null(),
                            out<rlimit>("old_rlim").or_null()}}),
    {MYLNA_CALL(getrusage), {i32("who"), out<rusage>("usage")}},
};

}  // namespace

constexpr std::span<const Row> kProcessRows = kProcessTable;

}  // namespace mylna::syscalls
