#pragma once

#include "toolkit/heap/allocator_functions.h"

namespace mylna::memcheck {

// Answers mallinfo from our heap.
void intercept_library_calls(const guest::Module& allocator, const debuginfo::ElfImage& image);

}  // namespace mylna::memcheck
