#pragma once

#include "toolkit/heap/allocator_finder.h"

namespace mylna::memcheck {

// Replaces the malloc and new families wherever the module defines them.
toolkit::ModuleAllocators intercept_allocators(const guest::Module& module, const debuginfo::ElfImage& image);

}  // namespace mylna::memcheck
