#include "guest/address_space.h"

#include "guest/layout.h"

namespace mylna::guest {

AddressSpace::AddressSpace() : next_low_(kLowZone.start) { free_.add(kGuestSpace); }

std::optional<Address> AddressSpace::place(Address hint, std::uint64_t size, std::uint64_t alignment) const {
  const auto held = lock();
  constexpr Address kLowestHint = 64 * kKiB;
  const Range wanted = Range::sized(page_up(hint), size);
  if (size > kGuestEnd) return std::nullopt;
  if (hint >= kLowestHint && hint < kGuestEnd && wanted.end <= kMappingZone.end && free_.contains(wanted)) {
    return wanted.start;
  }
  return free_.highest_fit(kMappingZone, size, alignment);
}

std::optional<Address> AddressSpace::place_low(std::uint64_t size, std::uint64_t alignment) {
  const auto held = lock();
  auto start = free_.lowest_fit({next_low_, kLowZone.end}, size, alignment);
  if (!start) start = free_.lowest_fit(kLowZone, size, alignment);
  if (start) next_low_ = *start + size;
  return start;
}

bool AddressSpace::is_free(Range range) const {
  const auto held = lock();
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
  mappings_.erase(mappings_.lower_bound(range.start), mappings_.lower_bound(range.end));
  free_.add(range);
}

void AddressSpace::protect(Range range, int protection) {
  const auto held = lock();
  split_at(range.start);
  split_at(range.end);
  for (auto next = mappings_.lower_bound(range.start); next != mappings_.end() && next->first < range.end;
       ++next) {
    next->second.protection = protection;
  }
}

AddressSpace::Table::const_iterator AddressSpace::first_ending_after(Address address) const {
  const auto next = mappings_.upper_bound(address);
  return next != mappings_.begin() && std::prev(next)->second.range.end > address ? std::prev(next) : next;
}

std::optional<Mapping> AddressSpace::find(Address address) const {
  const auto held = lock();
  const auto found = first_ending_after(address);
  if (found == mappings_.end() || found->first > address) return std::nullopt;
  return found->second;
}

std::vector<Mapping> AddressSpace::within(Range range) const {
  const auto held = lock();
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
  Address reached = range.start;
  for (auto next = first_ending_after(reached); reached < range.end; ++next) {
    if (next == mappings_.end() || next->first > reached || !next->second.allows(access)) return reached;
    reached = next->second.range.end;
  }
  return range.end;
}

}  // namespace mylna::guest
