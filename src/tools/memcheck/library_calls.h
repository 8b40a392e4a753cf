#pragma once

#include "tool/allocator_functions.h"

namespace mylna::memcheck {

// Answers mallinfo from our heap, and learns of coroutines' stacks from makecontext.
void intercept_library_calls(const guest::Module& c_library, const debuginfo::ElfImage& image);

}  // namespace mylna::memcheck
