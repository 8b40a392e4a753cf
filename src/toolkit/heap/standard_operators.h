#pragma once

#include <span>

#include "debuginfo/elf_image.h"

// A module that is linked with the C++ library's archive has that library's operators new and delete, under
// the names that a program's own would have.
namespace mylna::toolkit {

// Whether they are all the library's. Those do nothing but allocate, and are never inlined.
bool are_standard_operators(const debuginfo::ElfImage& image,
                            std::span<const debuginfo::ElfSymbol> operators);

// Whether the module has a copy of the C++ library that no symbol tells of.
bool has_nameless_operators(const debuginfo::ElfImage& image);

}  // namespace mylna::toolkit
