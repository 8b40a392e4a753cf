#include "dwarf/unit_map.h"

#include <dwarf.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "dwarf/entries.h"

namespace mylna::dwarf {

UnitMap::Unit* UnitMap::find(Address address) {
  for (std::size_t batch = 0; batch < batches_.size() || !has_read_all_; ++batch) {
    if (batch == batches_.size()) read_batch();
    if (const auto range = batches_[batch].ranges.find(address)) return batches_[batch].units[*range];
  }
  return nullptr;
}

void UnitMap::read_batch() {
  Batch& batch = batches_.emplace_back();
  std::vector<Range> ranges;
  std::unordered_map<Address, Address> ends;  // by start: most ranges of a C++ program are repeats
  for (const std::size_t wanted = 2 * units_.size() + 1; units_.size() < wanted;) {
    std::uint8_t type = 0;
    Dwarf_Die die;
    has_read_all_ = dwarf_get_units(dwarf_, latest_, &latest_, nullptr, &type, &die, nullptr) != 0;
    if (has_read_all_) break;
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    for_each_range(die, nullptr, [&](Range range) {
      if (std::exchange(ends[range.start], range.end) != range.end) ranges.push_back(range);
    });
    batch.units.resize(ranges.size(), &units_.emplace_back(Unit{die, type == DW_UT_skeleton}));
  }
  // In a RangeMap the later one wins.
  std::ranges::reverse(ranges);
  std::ranges::reverse(batch.units);
  batch.ranges = debuginfo::RangeMap(ranges);
}

}  // namespace mylna::dwarf
