#pragma once

#include "os/kernel.h"

// Starting threads and child processes.
namespace mylna::os {

// fork, vfork, clone and clone3.
long clone_task(Thread& thread, const Call& call);

// Room for the frames of a stack of that size, if every call takes only its return address.
std::size_t call_stack_bytes(std::uint64_t stack_size);

inline constexpr std::size_t kHostSignalStackBytes = 64 * kKiB;

}  // namespace mylna::os
