#pragma once

#include "tool/allocator_finder.h"

namespace mylna::memcheck {

// Replaces the malloc and new families wherever the module defines them.
tool::ModuleAllocators intercept_allocators(const guest::Module& module, const debuginfo::ElfImage& image);

}  // namespace mylna::memcheck
