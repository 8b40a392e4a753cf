#pragma once

#include "debuginfo/elf_image.h"
#include "guest/modules.h"

// The C library's string functions lead to ours in mylna-intercepts.so. A call whose bytes are all in
// order is answered by the host's own function and one pass over the shadow. Any other runs as guest code
// that reads a byte at a time, where errors and faults are found like all others.
namespace mylna::memcheck {

// Learns the addresses in our own object, which is loaded first.
void attach_intercepts_object(const guest::Module& module, const debuginfo::ElfImage& image);
void intercept_string_functions(const guest::Module& c_library, const debuginfo::ElfImage& image);

}  // namespace mylna::memcheck
