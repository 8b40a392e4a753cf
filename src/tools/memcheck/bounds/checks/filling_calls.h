#pragma once

#include "debuginfo/elf_image.h"
#include "guest/modules.h"
#include "ir/region.h"

// sprintf, fgets and their kin fill a buffer piece by piece, and only their result tells how far. So the
// buffer is noted at the call and checked where the call returns. For a caller without debug information,
// only the pieces are checked.
namespace mylna::memcheck::bounds {

void note_filling_functions(const guest::Module& c_library, const debuginfo::ElfImage& image);
// For an instruction that begins a block.
void instrument_filling_calls(ir::Region& region, const x86::Instruction& first);
// Whether such a call is under way, whose pieces then need no check.
bool is_in_filling_call(const guest::Thread& thread);

}  // namespace mylna::memcheck::bounds
