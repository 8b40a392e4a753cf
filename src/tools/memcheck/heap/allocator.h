#pragma once

#include "tools/memcheck/checker.h"

namespace mylna::memcheck {

// Replaces the malloc and new families wherever the module defines them.
toolkit::ModuleAllocators intercept_allocators(Checker& shared, const guest::Module& module,
                                               const debuginfo::ElfImage& image);

}  // namespace mylna::memcheck
