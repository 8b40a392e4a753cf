#pragma once

#include "debuginfo/elf_image.h"
#include "guest/modules.h"

// Does a dynamic linker's work for mylna-intercepts.so, in both directions.
namespace mylna::memcheck {

// Learns the addresses in our own object, which is loaded first.
void attach_intercepts_object(const guest::Module& module, const debuginfo::ElfImage& image);
// Leads the library's string functions to ours, and gives ours the few that they need of it.
void intercept_string_functions(const guest::Module& c_library, const debuginfo::ElfImage& image);

}  // namespace mylna::memcheck
