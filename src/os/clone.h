#pragma once

#include "os/kernel.h"

// Threads and child processes.
namespace mylna::os {

// fork, vfork, clone and clone3.
long clone_task(Thread& thread, const Call& call);
Address tid_address();
long set_tid_address(Thread& thread, Address address);
long exit_thread(Thread& thread, int status);

// Whether this is a vfork child or its like. Reports and the tool's state are then its parent's.
bool shares_parents_memory();
[[noreturn]] void leave_shared_memory(Thread& thread, int status);

// Room for the frames of a stack of that size, if every call takes only its return address.
std::size_t call_stack_bytes(std::uint64_t stack_size);

inline constexpr std::size_t kHostSignalStackBytes = 64 * kKiB;

}  // namespace mylna::os
