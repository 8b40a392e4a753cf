#pragma once

#include <deque>
#include <optional>

#include "dwarf/dwarf_file.h"

namespace mylna::dwarf {

// A .dwp file, in which the .dwo files of a program are gathered. elfutils reads these only from version
// 0.191, so it is shown each unit as if that were a .dwo file.
class DwarfPackage {
 public:
  // `program` holds the skeleton units, and must outlive the package.
  DwarfPackage(const ElfFile& package, DwarfFile& program);

  // The unit that completes `skeleton`.
  std::optional<PackagedUnit> unit_for(Dwarf_Die& skeleton);

 private:
  DwarfFile package_;
  DwarfFile& program_;
  std::deque<DwarfFile> units_;
};

}  // namespace mylna::dwarf
