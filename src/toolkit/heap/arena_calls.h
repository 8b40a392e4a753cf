#pragma once

#include "toolkit/heap/allocator.h"

namespace mylna::toolkit {

// Replaces mallinfo, mallinfo2, mallopt and malloc_trim. The module's own arena is empty, and glibc counts on
// a malloc having set it up before there are two threads.
void intercept_arena_calls(Allocator& allocator, const guest::Module& module,
                           const debuginfo::ElfImage& image);

}  // namespace mylna::toolkit
