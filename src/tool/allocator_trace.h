#pragma once

#include "report/log.h"
#include "tool/allocator_functions.h"
#include "tool/helper.h"

namespace mylna::tool {

// For --trace-malloc: lets `serve` do the call, and writes a line with its arguments and result.
void trace_allocator_call(const report::Log& log, const AllocatorFunction& function, Helper serve,
                          guest::Thread& thread, const Site& site);

}  // namespace mylna::tool
