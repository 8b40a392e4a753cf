#pragma once

#include <optional>
#include <string>

#include "debuginfo/elf_image.h"
#include "debuginfo/symbolizer.h"
#include "dwarf/debuginfod.h"

namespace mylna::dwarf {

struct ElfFile {
  std::string path;
  debuginfo::ElfImage image;

  bool has_dwarf() const;
};

// Finds the files that belong to another. One from another build is never returned.
struct DebugFiles {
  const debuginfo::SymbolizerSettings& settings;
  Debuginfod* debuginfod = nullptr;  // asked last, if there is one

  // The separate debug file of `module`, by build id or by .gnu_debuglink.
  std::optional<ElfFile> debug_file(const ElfFile& module) const;
  // The file into which dwz moved what `file` shares with others.
  std::optional<ElfFile> supplement(const ElfFile& file) const;
  // The .dwp file of a module, whose DWARF is in `file`. Its units' ids tell whether they are the right ones.
  std::optional<ElfFile> package(const std::string& module_path, const ElfFile& file) const;
};

// The symbols that a stripped file carries in .gnu_debugdata.
std::optional<debuginfo::ElfImage> embedded_symbols(const debuginfo::ElfImage& image);

}  // namespace mylna::dwarf
