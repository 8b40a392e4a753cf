#pragma once

#include <optional>
#include <string>

#include "debuginfo/elf_image.h"
#include "debuginfo/symbolizer.h"

namespace mylna::dwarf {

struct ElfFile {
  std::string path;
  debuginfo::ElfImage image;

  bool has_dwarf() const;
};

// The separate debug file of `module`, by build id or by .gnu_debuglink. A file from another build is
// never returned, and nothing is fetched from a network.
std::optional<ElfFile> find_debug_file(const ElfFile& module, const debuginfo::SymbolizerSettings& settings);

// The file into which dwz moved what `file` shares with others.
std::optional<ElfFile> find_alt_file(const ElfFile& file, const debuginfo::SymbolizerSettings& settings);

}  // namespace mylna::dwarf
