#pragma once

#include <string>
#include <vector>

#include "syscalls/syscalls.h"
#include "tool/process.h"

// The guest's view of the Linux kernel.
namespace mylna::os {

using guest::Thread;
using syscalls::Call;

// Results of an emulated call that are not for the guest.
inline constexpr long kRestart = -513;       // a signal came first: deliver it, then make the call again
inline constexpr long kRegistersSet = -514;  // the thread's registers are complete as they are

// What all parts of this layer share.
struct Kernel {
  tool::Process* process = nullptr;
  // Runs the calling thread's guest code, and does not return.
  void (*run_thread)() = nullptr;
  // These come before the tool's events of the same names.
  std::function<void(const guest::Module&, const debuginfo::ElfImage&)> on_module_loaded;
  std::function<void(const guest::Module&)> on_module_unloaded;

  std::function<std::string()> statistics;

  std::string executable;     // what /proc/self/exe would name
  std::vector<Address> auxv;  // as the program got it
  Range vdso;
  Range support_code;  // the tool's own guest code
  Address return_instruction = 0;
  Address exit_instruction = 0;  // guest code that calls exit_group
  Range main_stack;
  Address program_break = 0;
  // What the ELF file is that is being mapped.
  guest::Module::Role loading = guest::Module::Role::kLibrary;
};
Kernel& kernel();
inline tool::Process& process() { return *kernel().process; }
inline tool::Tool& tool() { return *kernel().process->tool; }

// The thread stands at a `syscall` instruction. It is redirected.
void handle_syscall(Thread& thread, Address next_pc);

// Sets the registers as the kernel does at the end of a call.
void finish_syscall(Thread& thread, long result);

// Passes a call on with the thread parked. Returns kRestart if a signal is pending or arrives before it.
long blocking_syscall(Thread& thread, const Call& call);
// Tells the tool what io_uring has written. Returns whether there was anything.
bool collect_completions(Thread& thread);

}  // namespace mylna::os

extern "C" long mylna_interruptible_syscall(const std::atomic<bool>* signal_pending,
                                            const mylna::syscalls::Call* call);
