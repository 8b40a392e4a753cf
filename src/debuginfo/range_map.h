#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/address.h"

namespace mylna::debuginfo {

// Finds which of a list of ranges holds an address. Where ranges overlap, the later one wins.
class RangeMap {
 public:
  RangeMap() = default;
  explicit RangeMap(std::span<const Range> ranges);

  // An index into the list.
  std::optional<std::size_t> find(Address address) const;

 private:
  struct Piece {
    Address start;  // it ends where the next starts
    std::optional<std::uint32_t> index;
  };
  std::vector<Piece> pieces_;
};

}  // namespace mylna::debuginfo
