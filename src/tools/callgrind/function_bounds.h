#pragma once

#include <vector>

#include "debuginfo/elf_image.h"

namespace mylna::callgrind {

// Where a file's functions begin, as far as its symbols and its unwind table say. Stripped files still
// have the table, and neither needs the debug information. Addresses are the file's own.
struct FunctionBounds {
  FunctionBounds() = default;
  explicit FunctionBounds(const debuginfo::ElfImage& image);

  std::vector<Address> starts;  // ascending; the first and the last are the ends of the file's range
  std::vector<Range> plt;       // the sections whose stubs --skip-plt applies to
};

}  // namespace mylna::callgrind
