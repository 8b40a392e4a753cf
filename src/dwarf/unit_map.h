#pragma once

#include <elfutils/libdw.h>

#include <deque>
#include <vector>

#include "debuginfo/range_map.h"

namespace mylna::dwarf {

// Finds the compile unit of an address, from the units' own ranges, since clang writes no .debug_aranges.
// Every unit that had a copy of an inline function may claim it, and the linker kept the first. So units are
// read in order, and only until one is found.
class UnitMap {
 public:
  struct Unit {
    Dwarf_Die die;
    bool is_skeleton;
  };

  explicit UnitMap(Dwarf* dwarf) : dwarf_(dwarf) {}

  // The unit stays where it is.
  Unit* find(Address address);

 private:
  struct Batch {
    debuginfo::RangeMap ranges;
    std::vector<Unit*> units;  // by range
  };
  void read_batch();

  Dwarf* dwarf_;
  Dwarf_CU* latest_ = nullptr;
  bool has_read_all_ = false;
  std::deque<Unit> units_;
  std::vector<Batch> batches_;  // each as large as all before it
};

}  // namespace mylna::dwarf
