#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "guest/thread.h"
#include "tool/allocator_functions.h"

namespace mylna::tool {

// What a call of an allocator function asks for.
class AllocatorArguments {
  using enum AllocatorFunction::Trait;
  static constexpr std::int8_t kNo = AllocatorFunction::kNo;

 public:
  AllocatorArguments(const AllocatorFunction& function, const guest::Thread& thread)
      : function_(function), thread_(thread) {}

  // One that overflows comes out as a size that no heap can give.
  std::uint64_t size() const {
    std::uint64_t size = thread_.argument(function_.size);
    if (function_.count != kNo && __builtin_mul_overflow(thread_.argument(function_.count), size, &size))
      return UINT64_MAX;
    return function_.has(kWholePages) ? std::max(page_up(size), size) : size;
  }

  bool wants_zeroes() const {
    constexpr std::uint64_t kJemallocZero = 0x40;
    return function_.has(kZeroes) ||
           (function_.has(kJemallocFlags) && (given_alignment() & kJemallocZero) != 0);
  }

  bool gives_alignment() const { return function_.alignment != kNo && !function_.has(kJemallocFlags); }
  std::uint64_t given_alignment() const { return thread_.argument(function_.alignment); }
  bool is_given_alignment_valid() const {
    return std::has_single_bit(given_alignment()) &&
           (!function_.has(kStoresResult) || given_alignment() >= sizeof(Address));
  }

  // 0 for the default; nothing if the call must fail.
  std::optional<std::uint64_t> alignment() const {
    if (function_.has(kPageAligned)) return kPageSize;
    if (function_.alignment == kNo) return 0;
    if (function_.has(kJemallocFlags)) return 1ULL << (given_alignment() & 63);
    if (is_given_alignment_valid()) return given_alignment();
    if (function_.has(kLooseAlignment) && given_alignment() <= kGiB) return std::bit_ceil(given_alignment());
    return std::nullopt;
  }

 private:
  const AllocatorFunction& function_;
  const guest::Thread& thread_;
};

}  // namespace mylna::tool
