#pragma once

#include "toolkit/wrapping/function_wrappers.h"
#include "tools/helgrind/sync/deadlocks.h"

// The functions of the C and C++ libraries that synchronise. Their insides are not checked, so that their own
// atomic instructions order nothing that the standards do not: two readers of a lock, say, or two printf
// calls.
namespace mylna::helgrind {

void wrap_library_calls(Detector& detector, const guest::Module& module, const debuginfo::ElfImage& image);

// What the running thread is waiting for, if it is inside a call that takes a lock without a time limit.
std::optional<Wait> awaited_lock(ThreadState& thread);

}  // namespace mylna::helgrind
