#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/address.h"

namespace mylna {

// A set of addresses, held as the fewest ranges. Each operation takes logarithmic time, but a search for a
// fit also visits the ranges that only the alignment rules out.
class RangeSet {
 public:
  RangeSet();
  RangeSet(RangeSet&& other) noexcept;
  RangeSet& operator=(RangeSet&& other) noexcept;
  ~RangeSet();

  void add(Range range);
  void remove(Range range);
  bool contains(Range range) const;
  std::vector<Range> ranges() const;
  // Cut to `zone`.
  std::vector<Range> within(Range zone) const;
  // The start of the lowest or highest `size` bytes that lie in the set and in `zone`.
  std::optional<Address> lowest_fit(Range zone, std::uint64_t size, std::uint64_t alignment = 1) const;
  std::optional<Address> highest_fit(Range zone, std::uint64_t size, std::uint64_t alignment = 1) const;

 private:
  struct Tree;
  std::unique_ptr<Tree> tree_;
};

}  // namespace mylna
