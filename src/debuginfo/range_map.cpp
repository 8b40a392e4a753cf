#include "debuginfo/range_map.h"

#include <algorithm>
#include <queue>

namespace mylna::debuginfo {

RangeMap::RangeMap(std::span<const Range> ranges) {
  std::vector<std::pair<Address, std::uint32_t>> edges;
  edges.reserve(2 * ranges.size());
  for (std::uint32_t index = 0; index < ranges.size(); ++index) {
    if (ranges[index].empty()) continue;
    edges.emplace_back(ranges[index].start, index);
    edges.emplace_back(ranges[index].end, index);
  }
  std::sort(edges.begin(), edges.end());

  std::priority_queue<std::uint32_t> open;  // ended ranges are dropped when they reach the top
  for (const auto& [address, index] : edges) {
    if (address == ranges[index].start) open.push(index);
    while (!open.empty() && ranges[open.top()].end <= address) open.pop();
    if (!pieces_.empty() && pieces_.back().start == address) pieces_.pop_back();
    const auto winner = open.empty() ? std::nullopt : std::optional(open.top());
    if (pieces_.empty() || pieces_.back().index != winner) pieces_.push_back({address, winner});
  }
}

std::optional<std::size_t> RangeMap::find(Address address) const {
  const auto after =
      std::upper_bound(pieces_.begin(), pieces_.end(), address,
                       [](Address wanted, const Piece& piece) { return wanted < piece.start; });
  if (after == pieces_.begin()) return std::nullopt;
  return std::prev(after)->index;
}

}  // namespace mylna::debuginfo
