#pragma once

#include <csignal>
#include <functional>
#include <optional>

#include "os/kernel.h"

// The end of the process: the libraries' clean-up, the tool's results, and the exit status.
namespace mylna::os {

// Looks for __libc_freeres and its C++ twin.
void note_cleanup_functions(const guest::Module& module, const debuginfo::ElfImage& image);
// Runs with the world stopped, before the tool's results. `signal` is 0 for an exit.
void add_exit_hook(std::function<void(Thread&, int status, int signal)> hook);

// These return only to run a clean-up function as guest code.
long exit_process(Thread& thread, int status);
void end_by_signal(Thread& thread, const siginfo_t& info);
// Without the clean-up.
[[noreturn]] void exit_at_once(Thread& thread, int status);

// Whether a clean-up function is running. The program would not have, so it must have no effect outside.
bool is_ending();
std::optional<long> syscall_while_ending(Thread& thread, const Call& call);

}  // namespace mylna::os
