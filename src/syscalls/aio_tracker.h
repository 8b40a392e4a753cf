#pragma once

// Follows the reads of io_submit. The kernel copies a control block, so the program may reuse it at once; and
// a program may take the events from the context's ring with no system call, so they are read from there.

#include <mutex>

#include "syscalls/syscalls.h"

namespace mylna::syscalls::aio {

void before_call(const Call& call, Observer& observer);
void after_call(const Call& call, std::int64_t result, Observer& observer);
// See collect_completions.
bool collect(Observer& observer);
std::mutex& mutex();

}  // namespace mylna::syscalls::aio
