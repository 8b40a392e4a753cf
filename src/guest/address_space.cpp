#include "guest/address_space.h"

#include "base/raw_syscall.h"
#include "guest/layout.h"

namespace mylna::guest {
namespace {

constexpr std::uint64_t kGuardGap = 1 * kMiB;  // the kernel's default

// The lowest address of `gap` from which the kernel has everything mapped up to its end.
Address mapped_top_of(Range gap) {
  const auto is_mapped = [&gap](Address from) {
    return raw_syscall(SYS_msync, from, gap.end - from, MS_ASYNC) == 0;
  };
  if (gap.empty() || !is_mapped(gap.end - kPageSize)) return gap.end;
  Address low = gap.start;
  for (Address high = gap.end - kPageSize; low < high;) {
    const Address middle = page_down(low + (high - low) / 2);
    is_mapped(middle) ? high = middle : low = middle + kPageSize;
  }
  return low;
}

}  // namespace

AddressSpace::AddressSpace() : next_low_(kLowZone.start) { free_.add(kGuestSpace); }

std::optional<Address> AddressSpace::place(Address hint, std::uint64_t size, std::uint64_t alignment) const {
  const auto held = lock();
  constexpr Address kLowestHint = 64 * kKiB;
  const Range wanted = Range::sized(page_up(hint), size);
  if (size > kGuestEnd) return std::nullopt;
  if (hint >= kLowestHint && hint < kGuestEnd && wanted.end <= kMappingZone.end && is_free(wanted) &&
      !guard_gap_in(wanted))
    return wanted.start;
  // As in the kernel, the room must do at any alignment. Then no hole is looked at in vain.
  const std::uint64_t slack = alignment - kPageSize;
  for (Range zone = kMappingZone;;) {
    const auto room = free_.highest_fit(zone, size + slack);
    if (!room) return std::nullopt;
    const Range chosen = Range::sized(align_down(*room + slack, alignment), size);
    const auto gap = guard_gap_in(chosen);
    if (!gap && is_free(chosen)) return chosen.start;
    if (gap) zone.end = *gap;
  }
}

std::optional<Address> AddressSpace::guard_gap_in(Range range) const {
  if (!may_grow_) return std::nullopt;
  const Range near{range.start, range.end + kGuardGap};
  follow_growth(near);
  const auto above = mappings_.lower_bound(range.start);
  if (above == mappings_.end() || !above->second.grows_down || above->first >= near.end) return std::nullopt;
  return above->first - std::min(above->first, kGuardGap);
}

void AddressSpace::follow_growth(Range range) const {
  if (!may_grow_) return;
  for (auto next = mappings_.upper_bound(range.start); next != mappings_.end(); ++next) {
    const Address floor = next == mappings_.begin() ? 0 : std::prev(next)->second.range.end;
    if (floor >= range.end) return;
    if (!next->second.grows_down) continue;
    const Address start = mapped_top_of({floor, next->first});
    if (start == next->first) continue;
    Mapping grown = next->second;
    count(grown, -1);
    grown.range.start = start;
    count(grown, 1);
    free_.remove(grown.range);
    next = mappings_.emplace_hint(mappings_.erase(next), start, grown);
  }
}

void AddressSpace::count(const Mapping& mapping, int sign) const {
  // The main stack is mapped whole, where the kernel would grow it.
  if (kMainStackZone.contains(mapping.range.start)) return;
  const std::uint64_t bytes = sign * mapping.range.size();
  usage_.total += bytes;
  if (mapping.allows(PROT_WRITE) && !mapping.shared) usage_.data += bytes;
}

AddressSpace::Usage AddressSpace::usage() const {
  const auto held = lock();
  return usage_;
}

std::optional<Address> AddressSpace::place_low(std::uint64_t size, std::uint64_t alignment) {
  const auto held = lock();
  follow_growth(kLowZone);
  auto start = free_.lowest_fit({next_low_, kLowZone.end}, size, alignment);
  if (!start) start = free_.lowest_fit(kLowZone, size, alignment);
  if (start) next_low_ = *start + size;
  return start;
}

bool AddressSpace::is_free(Range range) const {
  const auto held = lock();
  follow_growth(range);
  return free_.contains(range);
}

void AddressSpace::split_at(Address address) {
  const auto next = mappings_.lower_bound(address);
  if (next == mappings_.begin()) return;
  Mapping& lower = std::prev(next)->second;
  if (lower.range.end <= address) return;
  Mapping upper = lower;
  lower.range.end = upper.range.start = address;
  mappings_.emplace_hint(next, address, upper);
}

void AddressSpace::add(const Mapping& mapping) {
  const auto held = lock();
  remove(mapping.range);
  free_.remove(mapping.range);
  count(mapping, 1);
  may_grow_ |= mapping.grows_down;
  const auto next = mappings_.lower_bound(mapping.range.start);
  // The break and the heap grow in many small steps.
  if (next != mappings_.begin() &&
      (mapping.kind == Mapping::Kind::kBreak || mapping.kind == Mapping::Kind::kHeap)) {
    Mapping& lower = std::prev(next)->second;
    if (lower.range.end == mapping.range.start && lower.kind == mapping.kind &&
        lower.protection == mapping.protection) {
      lower.range.end = mapping.range.end;
      return;
    }
  }
  mappings_.emplace_hint(next, mapping.range.start, mapping);
}

void AddressSpace::remove(Range range) {
  const auto held = lock();
  split_at(range.start);
  split_at(range.end);
  for (auto next = mappings_.lower_bound(range.start); next != mappings_.end() && next->first < range.end;) {
    count(next->second, -1);
    free_.add(next->second.range);
    next = mappings_.erase(next);
  }
}

void AddressSpace::protect(Range range, int protection) {
  const auto held = lock();
  split_at(range.start);
  split_at(range.end);
  for (auto next = mappings_.lower_bound(range.start); next != mappings_.end() && next->first < range.end;
       ++next) {
    count(next->second, -1);
    next->second.protection = protection;
    count(next->second, 1);
    next->second.was_unprotected |= (protection & PROT_WRITE) != 0;
  }
}

AddressSpace::Table::const_iterator AddressSpace::first_ending_after(Address address) const {
  const auto next = mappings_.upper_bound(address);
  return next != mappings_.begin() && std::prev(next)->second.range.end > address ? std::prev(next) : next;
}

std::optional<Mapping> AddressSpace::find(Address address) const {
  const auto held = lock();
  follow_growth(Range::sized(address, 1));
  const auto found = first_ending_after(address);
  if (found == mappings_.end() || found->first > address) return std::nullopt;
  return found->second;
}

std::vector<Mapping> AddressSpace::within(Range range) const {
  const auto held = lock();
  follow_growth(range);
  std::vector<Mapping> found;
  for (auto next = first_ending_after(range.start); next != mappings_.end() && next->first < range.end;
       ++next) {
    found.push_back(next->second);
    found.back().range = range.clipped_to(next->second.range);
  }
  return found;
}

Address AddressSpace::first_without(Range range, int access) const {
  const auto held = lock();
  follow_growth(range);
  Address reached = range.start;
  for (auto next = first_ending_after(reached); reached < range.end; ++next) {
    if (next == mappings_.end() || next->first > reached || !next->second.allows(access)) return reached;
    reached = next->second.range.end;
  }
  return range.end;
}

}  // namespace mylna::guest
