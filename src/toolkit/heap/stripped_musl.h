#pragma once

#include <vector>

#include "debuginfo/elf_image.h"

namespace mylna::toolkit {

// Every entry point of musl's allocator (of 1.2.1 and later) in a static program without symbols; none unless
// each is certain. Addresses are unbiased.
std::vector<debuginfo::ElfSymbol> find_stripped_musl(const debuginfo::ElfImage& image);

}  // namespace mylna::toolkit
