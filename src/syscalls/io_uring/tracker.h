#pragma once

// Finds the process's rings by watching its system calls.

#include <mutex>

#include "syscalls/syscalls.h"

namespace mylna::syscalls::io_uring {

void before_call(const Call& call, Observer& observer);
void after_call(const Call& call, std::int64_t result, Observer& observer);
// See collect_completions.
bool collect(Observer& observer);
std::mutex& mutex();

}  // namespace mylna::syscalls::io_uring
