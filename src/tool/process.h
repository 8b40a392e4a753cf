#pragma once

#include <functional>
#include <optional>

#include "guest/address_space.h"
#include "guest/modules.h"
#include "guest/world.h"
#include "options/options.h"
#include "report/reporter.h"
#include "tool/tool.h"

namespace mylna::tool {

// The guest's state before an instruction, as far as translated code had moved it aside at some host address.
struct Recovery {
  Address pc;
  guest::Scratch scratch;
  std::uint8_t pushed_bytes;
  Address host_pc = 0;
};

// What the other layers may ask of the translator.
class Translations {
 public:
  virtual void intercept(Address pc, const Interception& interception) = 0;
  // The code there has changed, or should be instrumented anew. Threads that are inside a block finish it.
  virtual void invalidate(Range range) = 0;
  // The tool wants other code for the instructions there, which have not changed. Only their regions are
  // retired.
  virtual void reinstrument(Range range) = 0;
  // As invalidate(), for code that goes away with its interceptions.
  virtual void forget(Range range) = 0;
  // Stops the world to drop every translation. The caller must redirect its thread.
  virtual void flush(guest::Thread& thread) = 0;
  // Redirects a thread that is in an interception's helper to the function's return. The helper may then stop
  // the world, and must not decline or look at its site again. False, with nothing done, in another helper.
  virtual bool return_through_dispatcher(guest::Thread& thread) = 0;

  // As the process exits, with the world stopped: keeps them for the next run of the program.
  virtual void store() = 0;
  // For a thread that has been put back from there.
  virtual Abandoned abandoned_at(const guest::Thread& thread, Address host_pc) const = 0;

  // For the host's signal handlers.
  virtual std::optional<Recovery> recover(Address host_pc) const = 0;
  // Host code that takes a thread, with its rip set, from the cache to the dispatcher.
  virtual Address interruption_entry() const = 0;
  // Host code that abandons a helper, and goes on at the thread's `resume`.
  virtual Address escape_entry() const = 0;

 protected:
  ~Translations() = default;
};

// The one guest process, as the engine's parts and the tool share it.
struct Process {
  options::Options& options;
  report::Log& log;
  report::Reporter& reporter;
  debuginfo::Symbolizer& symbolizer;
  guest::World world;
  guest::AddressSpace space;
  guest::Modules modules;
  Tool* tool = nullptr;
  Translations* translations = nullptr;
  // The program's own, from Tool::on_program_end on.
  int exit_status = 0;
  int fatal_signal = 0;

  // Maps an ELF file of ours, which has no relocations, among the guest's. The tool is told of the module.
  std::function<void(const std::string& path)> load_support_object;
  // Hands the thread to the debugger after an error; empty if there is none.
  std::function<void(guest::Thread&)> debug;
  // Brings the tool up to date with what the kernel has written behind the guest's back. True if it had.
  std::function<bool(guest::Thread&)> collect_kernel_writes;
  // The bytes of the live blocks; empty unless the tool replaces malloc.
  std::function<std::uint64_t()> heap_in_use;
  // A heap profiler sets this to write its file so far, with report::write_interim_output. It is called every
  // few seconds with the world stopped, and must leave the final profile as it would have been.
  std::function<void()> save_profile;

  report::Stack stack_of(const guest::Thread& thread) const { return stack_from(thread, thread.regs.rip); }
  report::Stack stack_from(const guest::Thread& thread, Address pc) const;
  report::StackEntry stack_entry(Address pc) const { return {pc, modules.find(pc)}; }
  static report::Thread identify(const guest::Thread& thread);
  // For VALGRIND_CLO_CHANGE and v.clo, with the world stopped. If it throws Error, nothing has changed.
  void change_option(std::string_view argument) const;
  // Does what the options ask for after an error.
  void obey(report::Verdict verdict, guest::Thread& thread) const;
};

// Fills `pcs` with `pc` and the thread's callers, and returns how many there are.
std::size_t collect_stack(const guest::Thread& thread, Address pc, std::span<Address> pcs);

}  // namespace mylna::tool
