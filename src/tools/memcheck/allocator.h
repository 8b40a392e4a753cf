#pragma once

#include "tool/allocator_functions.h"

namespace mylna::memcheck {

// Replaces the malloc and new families wherever the module defines them.
void intercept_allocators(const guest::Module& module, const debuginfo::ElfImage& image);

}  // namespace mylna::memcheck
