#pragma once

#include <cstdint>
#include <span>

#include "base/address.h"

namespace mylna::dwarf {

// A linker leaves the lines of code that it dropped at address 0, where those of a long function reach the
// code that it kept, and elfutils sorts the rows of both into one table. This moves each sequence that starts
// below `code_start` far away, in the line program at `offset` of .debug_line. Call it before elfutils reads
// that.
void move_dropped_lines(std::span<std::uint8_t> section, std::uint64_t offset, Address code_start);

}  // namespace mylna::dwarf
