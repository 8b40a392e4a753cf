#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <vector>

#include "base/address.h"
#include "dwarf/debug_files.h"

namespace mylna::dwarf {

// Owns elfutils' handles for one file. It keeps no descriptor.
class DwarfFile {
 public:
  explicit DwarfFile(const ElfFile& file);
  ~DwarfFile();
  DwarfFile(const DwarfFile&) = delete;
  DwarfFile& operator=(const DwarfFile&) = delete;

  Dwarf* dwarf() const { return dwarf_; }  // null if the file has none that can be read

 private:
  void unpack_zstd_sections();

  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
  std::vector<std::vector<std::uint8_t>> unpacked_;
};

// Deeper nesting of debug entries is taken for damage and not read.
inline constexpr int kMaxDieDepth = 1000;

template <class Visitor>
void for_each_child(Dwarf_Die& parent, Visitor&& visit) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child))
    visit(child);
}

// The addresses of an entry's code. Linkers leave code that they dropped at address 0 or 1.
template <class Visitor>
void for_each_range(Dwarf_Die& die, Visitor&& visit) {
  Dwarf_Addr base = 0;
  Range range;
  for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &range.start, &range.end)) > 0;) {
    if (range.start > 1 && !range.empty()) visit(range);
  }
}

}  // namespace mylna::dwarf
