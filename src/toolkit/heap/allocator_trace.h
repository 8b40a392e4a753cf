#pragma once

#include "report/log.h"
#include "tool/helper.h"
#include "toolkit/heap/allocator_functions.h"

namespace mylna::toolkit {

// For --trace-malloc: lets `serve` do the call, and writes a line with its arguments and result.
void trace_allocator_call(const report::Log& log, const AllocatorFunction& function, tool::Helper serve,
                          guest::Thread& thread, const tool::Site& site);

}  // namespace mylna::toolkit
