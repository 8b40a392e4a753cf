#include "base/range_set.h"

#include <algorithm>

namespace mylna {

void RangeSet::add(Range range) {
  if (range.empty()) return;
  auto next = end_by_start_.upper_bound(range.start);
  if (next != end_by_start_.begin() && std::prev(next)->second >= range.start) --next;
  while (next != end_by_start_.end() && next->first <= range.end) {
    range = {std::min(range.start, next->first), std::max(range.end, next->second)};
    next = end_by_start_.erase(next);
  }
  end_by_start_.emplace_hint(next, range.start, range.end);
}

void RangeSet::remove(Range range) {
  if (range.empty()) return;
  auto next = end_by_start_.upper_bound(range.start);
  if (next != end_by_start_.begin() && std::prev(next)->second > range.start) --next;
  while (next != end_by_start_.end() && next->first < range.end) {
    const Range cut{next->first, next->second};
    next = end_by_start_.erase(next);
    if (cut.start < range.start) end_by_start_.emplace_hint(next, cut.start, range.start);
    if (cut.end > range.end) end_by_start_.emplace_hint(next, range.end, cut.end);
  }
}

bool RangeSet::contains(Range range) const {
  const auto next = end_by_start_.upper_bound(range.start);
  return next != end_by_start_.begin() && std::prev(next)->second >= range.end;
}

std::vector<Range> RangeSet::ranges() const {
  std::vector<Range> all;
  all.reserve(end_by_start_.size());
  for (const auto& [start, end] : end_by_start_) all.push_back({start, end});
  return all;
}

std::optional<Address> RangeSet::lowest_fit(Range zone, std::uint64_t size, std::uint64_t alignment) const {
  auto next = end_by_start_.upper_bound(zone.start);
  if (next != end_by_start_.begin()) --next;
  for (; next != end_by_start_.end() && next->first < zone.end; ++next) {
    Range room = zone.clipped_to({next->first, next->second});
    room.start = align_up(room.start, alignment);
    if (!room.empty() && room.size() >= size) return room.start;
  }
  return std::nullopt;
}

std::optional<Address> RangeSet::highest_fit(Range zone, std::uint64_t size, std::uint64_t alignment) const {
  for (auto next = end_by_start_.lower_bound(zone.end); next != end_by_start_.begin();) {
    --next;
    const Range room = zone.clipped_to({next->first, next->second});
    if (room.empty() || room.size() < size) continue;
    const Address start = align_down(room.end - size, alignment);
    if (start >= room.start) return start;
  }
  return std::nullopt;
}

}  // namespace mylna
