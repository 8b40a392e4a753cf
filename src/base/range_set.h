#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/address.h"

namespace mylna {

// A set of addresses, held as the fewest ranges.
class RangeSet {
 public:
  void add(Range range);
  void remove(Range range);
  bool contains(Range range) const;
  std::vector<Range> ranges() const;
  // The start of the lowest or highest `size` bytes that lie in the set and in `zone`.
  std::optional<Address> lowest_fit(Range zone, std::uint64_t size, std::uint64_t alignment = 1) const;
  std::optional<Address> highest_fit(Range zone, std::uint64_t size, std::uint64_t alignment = 1) const;

 private:
  std::map<Address, Address> end_by_start_;
};

}  // namespace mylna
