#include "tools/memcheck/shadow/pending_ranges.h"

#include <algorithm>

namespace mylna::memcheck::shadow {

PendingRanges::Table::const_iterator PendingRanges::first_ending_after(Address address) const {
  const auto after = pieces_.upper_bound(address);
  return after != pieces_.begin() && std::prev(after)->second.range.end > address ? std::prev(after) : after;
}

std::optional<PendingRanges::Piece> PendingRanges::find(Address address) const {
  const auto next = first_ending_after(address);
  return next != pieces_.end() && next->first <= address ? std::optional(next->second) : std::nullopt;
}

PendingRanges::Piece PendingRanges::piece_at(Range range) const {
  const auto next = first_ending_after(range.start);
  if (next == pieces_.end()) return {range, -1};
  if (next->first > range.start) return {{range.start, std::min(range.end, next->first)}, -1};
  return {range.clipped_to(next->second.range), next->second.pattern};
}

std::uint64_t PendingRanges::bytes_in(Range range) const {
  std::uint64_t bytes = 0;
  for (auto next = first_ending_after(range.start); next != pieces_.end() && next->first < range.end; ++next)
    bytes += range.clipped_to(next->second.range).size();
  return bytes;
}

void PendingRanges::remove(Range range) {
  if (range.empty()) return;
  for (auto next = first_ending_after(range.start); next != pieces_.end() && next->first < range.end;) {
    const Piece old = next->second;
    next = pieces_.erase(next);
    if (old.range.start < range.start)
      pieces_[old.range.start] = {{old.range.start, range.start}, old.pattern};
    if (old.range.end > range.end) pieces_[range.end] = {{range.end, old.range.end}, old.pattern};
    runs_ += neighbours(range.clipped_to(old.range)) - 1;
  }
}

void PendingRanges::set(Range range, std::uint8_t pattern) {
  if (range.empty()) return;
  for (const auto& beside : {find(range.start - 1), find(range.end)}) {
    if (beside && beside->pattern == pattern)
      range = {std::min(range.start, beside->range.start), std::max(range.end, beside->range.end)};
  }
  remove(range);
  runs_ += 1 - neighbours(range);
  pieces_[range.start] = {range, pattern};
}

Range PendingRanges::extend_to_nearer_end(Range range) const {
  // The side that has come less far goes on, so the cost is that of the nearer end.
  for (Range reached = range;;) {
    if (range.start - reached.start <= reached.end - range.end) {
      const auto before = find(reached.start - 1);
      if (!before) return {reached.start, range.end};
      reached.start = before->range.start;
    } else {
      const auto after = find(reached.end);
      if (!after) return {range.start, reached.end};
      reached.end = after->range.end;
    }
  }
}

}  // namespace mylna::memcheck::shadow
