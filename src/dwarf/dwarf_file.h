#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/address.h"
#include "dwarf/debug_files.h"
#include "dwarf/entries.h"

namespace mylna::dwarf {

// Owns elfutils' handles for one file. It keeps no descriptor.
class DwarfFile {
 public:
  explicit DwarfFile(const ElfFile& file);
  // As if a file had just these sections. Their bytes are borrowed.
  struct Section {
    std::string name;
    Bytes bytes;
  };
  explicit DwarfFile(const std::vector<Section>& sections);
  ~DwarfFile();
  DwarfFile(const DwarfFile&) = delete;
  DwarfFile& operator=(const DwarfFile&) = delete;

  Dwarf* dwarf() const { return dwarf_; }  // null if the file has none that can be read
  // Unpacked; empty if there is none. A change is seen by elfutils and does not reach the file.
  std::span<std::uint8_t> section(std::string_view name);

 private:
  void unpack_zstd_sections();

  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
  std::vector<char> contents_;  // unless the file is mapped
  std::vector<std::vector<std::uint8_t>> unpacked_;
};

}  // namespace mylna::dwarf
