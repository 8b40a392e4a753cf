#pragma once

#include <vector>

#include "debuginfo/elf_image.h"

// glibc's functions in a static program without symbols. Addresses are unbiased.
namespace mylna::toolkit {

// Every entry point of its allocator; none unless each is certain.
std::vector<debuginfo::ElfSymbol> find_stripped_allocator(const debuginfo::ElfImage& image);

// The functions that search memory a word or a vector at a time, and so read past the ends of strings. By
// address.
std::vector<Range> find_scanning_functions(const debuginfo::ElfImage& image);

}  // namespace mylna::toolkit
