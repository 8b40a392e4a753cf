#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "guest/thread.h"
#include "toolkit/heap/allocator_functions.h"

namespace mylna::toolkit {

// What a call of an allocator function asks for.
class AllocatorArguments {
  static constexpr std::int8_t kNo = AllocatorFunction::kNo;

 public:
  AllocatorArguments(const AllocatorFunction& function, const guest::Thread& thread)
      : function_(function), thread_(thread) {}

  Address pointer() const { return thread_.argument(function_.pointer); }
  std::uint64_t offset() const { return function_.offset == kNo ? 0 : thread_.argument(function_.offset); }

  // The heap's address or the arena's number plus one; 0 if the call names none.
  Address pool() const {
    constexpr int kJemallocArenaShift = 20;
    if (function_.has(AllocatorFunction::kJemallocFlags))
      return static_cast<std::uint32_t>(given_alignment()) >> kJemallocArenaShift;
    return function_.pool == kNo ? 0 : thread_.argument(function_.pool);
  }

  // One that overflows comes out as a size that no heap can give.
  std::uint64_t size() const {
    std::uint64_t size = thread_.argument(function_.size);
    if (function_.count != kNo && __builtin_mul_overflow(thread_.argument(function_.count), size, &size))
      return UINT64_MAX;
    return function_.has(AllocatorFunction::kWholePages) ? std::max(page_up(size), size) : size;
  }

  bool wants_zeroes() const {
    constexpr std::uint64_t kJemallocZero = 0x40;
    return function_.has(AllocatorFunction::kZeroes) ||
           (function_.has(AllocatorFunction::kJemallocFlags) && (given_alignment() & kJemallocZero) != 0);
  }

  bool gives_alignment() const {
    return function_.alignment != kNo && !function_.has(AllocatorFunction::kJemallocFlags);
  }
  std::uint64_t given_alignment() const { return thread_.argument(function_.alignment); }
  bool is_given_alignment_valid() const {
    return std::has_single_bit(given_alignment()) &&
           (!function_.has(AllocatorFunction::kStoresResult) || given_alignment() >= sizeof(Address));
  }

  // 0 for the default; nothing if the call must fail.
  std::optional<std::uint64_t> alignment() const {
    if (function_.has(AllocatorFunction::kPageAligned)) return kPageSize;
    if (function_.alignment == kNo) return 0;
    if (function_.has(AllocatorFunction::kJemallocFlags)) return 1ULL << (given_alignment() & 63);
    if (function_.has(AllocatorFunction::kGivesNullForEmpty) && size() == 0) return std::nullopt;
    if (is_given_alignment_valid()) return given_alignment();
    if (function_.has(AllocatorFunction::kLooseAlignment) && given_alignment() <= kGiB)
      return std::bit_ceil(given_alignment());
    return std::nullopt;
  }

  // Whether a reallocation to 0 bytes is a free. `by_default` is what the options say.
  bool frees_when_empty(bool by_default) const {
    return function_.defines_empty() ? function_.has(AllocatorFunction::kGivesNullForEmpty) : by_default;
  }

 private:
  const AllocatorFunction& function_;
  const guest::Thread& thread_;
};

// The library's own function is about to run in our place, so that it fails in its own way. It must not see
// a block of ours.
inline void make_call_hopeless(const AllocatorFunction& function, guest::Thread& thread) {
  if (function.pointer == AllocatorFunction::kNo) return;
  thread.gpr(x86::kRdi) = 0;
  thread.gpr(x86::kRsi) = INT64_MAX;
  thread.gpr(x86::kRdx) = 1;
}

}  // namespace mylna::toolkit
