#pragma once

#include "debuginfo/elf_image.h"
#include "guest/modules.h"
#include "x86/instruction.h"

// glibc's dynamic linker has string functions of its own, whose vector loads go unchecked. The only memory of
// the program's that they alone may read is a file's name, so that is checked where it is handed over. A
// symbol's name is hashed a byte at a time, which is checked like any other code.
namespace mylna::memcheck {

void intercept_linker_calls(const guest::Module& module, const debuginfo::ElfImage& image);

// The linker has string functions of its own, and no symbols to replace them by, so its vector loads count as
// valid and defined.
bool is_linkers_vector_access(const x86::Instruction& instruction);

}  // namespace mylna::memcheck
