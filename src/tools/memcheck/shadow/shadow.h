#pragma once

#include <emmintrin.h>

#include <cstring>
#include <functional>

#include "guest/layout.h"

// One byte for each of the guest's: a set bit is an undefined one. Two values are reserved.
// Zero is what fresh memory holds, so unmapped addresses pass every check and fault by themselves.
namespace mylna::memcheck::shadow {

inline constexpr std::uint8_t kDefined = 0x00;
inline constexpr std::uint8_t kUndefined = 0xFF;
inline constexpr std::uint8_t kNoAccess = 0x96;
// The real bits equal a reserved value, and are in a side table.
inline constexpr std::uint8_t kEscaped = 0x97;

// From this size on, pages are filled when they are first touched, or given back.
inline constexpr std::uint64_t kLazyBytes = 512 * kKiB;

inline std::uint8_t* of(Address address) { return pointer_to(address + guest::kShadowOffset); }
constexpr bool is_reserved(std::uint8_t byte) { return (byte | 1) == kEscaped; }

// Throws Error if the address space is limited.
void reserve();

namespace detail {

void fill_large(Range range, std::uint8_t pattern);

// The offset of the first byte for which `test` sets its mask bit, or `size`. It reads up to 15 bytes too
// many.
template <class Test>
std::uint64_t find(Address start, std::uint64_t size, Test test) {
  for (std::uint64_t offset = 0; offset < size; offset += 16) {
    const int found = test(_mm_loadu_si128(reinterpret_cast<const __m128i*>(of(start + offset))));
    if (found != 0) return std::min(offset + __builtin_ctz(found), size);
  }
  return size;
}

inline int equal_mask(__m128i bytes, std::uint8_t value) {
  return _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(static_cast<char>(value))));
}

}  // namespace detail

// These take ranges within the guest's space, and touch no register wider than xmm.
inline std::uint64_t defined_prefix(Address start, std::uint64_t size) {
  return detail::find(start, size,
                      [](__m128i bytes) { return detail::equal_mask(bytes, kDefined) ^ 0xFFFF; });
}
inline bool is_defined(Address start, std::uint64_t size) { return defined_prefix(start, size) == size; }
inline bool has_reserved(Address start, std::uint64_t size) {
  return detail::find(start, size, [](__m128i bytes) {
           return detail::equal_mask(_mm_or_si128(bytes, _mm_set1_epi8(1)), kEscaped);
         }) != size;
}
inline void fill_without_library(Range range, std::uint8_t pattern) {
  std::uint8_t* first = of(range.start);
  std::uint64_t size = range.size();
  asm volatile("rep stosb" : "+D"(first), "+c"(size) : "a"(pattern) : "memory");
}

// The rest may use the C library.
inline void fill(Range range, std::uint8_t pattern) {
  if (range.size() >= kLazyBytes) return detail::fill_large(range, pattern);
  std::memset(of(range.start), pattern, range.size());
}
// For a heap block of many pages, which it shares with nothing but its own unaddressable surroundings.
void fill_large_block(Range block, std::uint8_t pattern);
// For whole pages that are unmapped.
void reset(Range pages);
// The number of addressable bytes at the start. It fills no lazy page.
std::uint64_t addressable_prefix(Range range);
// Unaddressable bytes stay so.
void define_addressable(Range range);
// The ranges may overlap. Lazy and untouched pages of the source stay cheap.
void copy(Range from, Address to);

// The undefined bits of an addressable byte.
std::uint8_t bits_at(Address address);
void set_bits_at(Address address, std::uint8_t bits);

// Calls `visit(piece, pattern)` for consecutive pieces; `pattern` is that of a piece that is not filled yet,
// or -1.
void for_each_piece(Range range, const std::function<void(Range, int)>& visit);

// For the host's fault handler.
bool fill_on_fault(Address host_address);
// Whether so much has been filled that it is worth looking for pages that are all defined again, or
// for mappings to join.
bool wants_sweep();
// Does so. The world must be stopped.
void sweep();
void set_single_threaded(bool single);

}  // namespace mylna::memcheck::shadow
