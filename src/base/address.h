#pragma once

#include <cstdint>

namespace mylna {

// An address in the program under study. The runtime's own memory is always named by a pointer,
// so the two cannot be mixed up without a cast.
using Address = std::uint64_t;

inline constexpr std::uint64_t kPageSize = 4096;
inline constexpr std::uint64_t kKiB = 1ULL << 10;
inline constexpr std::uint64_t kMiB = 1ULL << 20;
inline constexpr std::uint64_t kGiB = 1ULL << 30;
inline constexpr std::uint64_t kTiB = 1ULL << 40;

// `alignment` is a power of two.
constexpr std::uint64_t align_down(std::uint64_t value, std::uint64_t alignment) {
  return value & ~(alignment - 1);
}
constexpr std::uint64_t align_up(std::uint64_t value, std::uint64_t alignment) {
  return align_down(value + alignment - 1, alignment);
}
constexpr Address page_down(Address address) { return align_down(address, kPageSize); }
constexpr Address page_up(Address address) { return align_up(address, kPageSize); }

// Half-open.
struct Range {
  Address start = 0;
  Address end = 0;

  static constexpr Range sized(Address start, std::uint64_t size) { return {start, start + size}; }
  constexpr std::uint64_t size() const { return end - start; }
  constexpr bool empty() const { return end <= start; }
  constexpr bool contains(Address address) const { return address >= start && address < end; }
  constexpr bool contains(Range other) const { return other.start >= start && other.end <= end; }
  constexpr bool overlaps(Range other) const { return other.start < end && start < other.end; }
  constexpr Range clipped_to(Range other) const {
    return {start > other.start ? start : other.start, end < other.end ? end : other.end};
  }
  constexpr bool operator==(const Range&) const = default;
};

// Guest and runtime share one address space. The access may fault: see guest/memory.h for safe copies.
template <class T = std::uint8_t>
T* pointer_to(Address address) {
  return reinterpret_cast<T*>(address);
}
inline Address address_of(const volatile void* pointer) { return reinterpret_cast<Address>(pointer); }

}  // namespace mylna
