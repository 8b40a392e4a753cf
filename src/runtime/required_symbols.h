#pragma once

#include "debuginfo/elf_image.h"
#include "guest/modules.h"

namespace mylna::runtime {

// Ends the process if the module lacks what --require-text-symbol asks for.
void require_symbols(const guest::Module& module, const debuginfo::ElfImage& image);

}  // namespace mylna::runtime
