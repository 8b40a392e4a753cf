#pragma once

#include "base/address.h"

// The address space. The kernel keeps the runtime above 80 TiB; everything below is placed by us.
namespace mylna::guest {

inline constexpr Address kGuestEnd = 16 * kTiB;
inline constexpr Range kGuestSpace{0, kGuestEnd};

// Code here reaches its data with absolute addresses, and its return addresses fit an immediate.
inline constexpr Range kLowZone{64 * kMiB, 2 * kGiB - kMiB};
// For our own guest code: below where programs are usually linked.
inline constexpr Address kSupportBase = 0xF0000;
inline constexpr Address kPieBase = 0x108000;
inline constexpr Range kBreakZone{1200 * kGiB, 1700 * kGiB};
// A tool's heap lies above every stack, where integers do not look like pointers.
inline constexpr Range kHeapZone{14 * kTiB, kGuestEnd - kGiB};
// The main stack can grow to fill its zone.
inline constexpr Range kMainStackZone{kHeapZone.start - 17 * kGiB, kHeapZone.start - kGiB};
inline constexpr Range kMappingZone{4 * kGiB, kMainStackZone.start - kGiB};

// From an address to its shadow. A round value would make every access collide with its shadow in the
// first-level cache.
inline constexpr Address kShadowOffset = 20 * kTiB + 0x1235000;
// The base of %gs is the sum of the two, and emitted code takes the bias off each displacement. AMD's
// processors forward a store to a load with the same registers and displacement without a look at the
// segment, and then have to start over: without the bias, call-heavy programs take twice as long there.
inline constexpr std::int32_t kSegmentBias = 1;
// Nothing lies at these plus kShadowOffset, so a checked access to either faults.
inline constexpr Address kOriginOffset = 60 * kTiB + 0x2346000;

// Tables that all threads share lie below the shadow, at negative offsets from %gs.
inline constexpr std::int32_t kSharedTables = -static_cast<std::int32_t>(kGiB);

// The code cache and its records lie at the same place in every run, so that they can be stored.
inline constexpr Address kCodeCache = 79 * kTiB;

inline constexpr std::uint64_t kRedZone = 128;

constexpr bool in_guest_space(Address start, std::uint64_t size) {
  return start < kGuestEnd && size <= kGuestEnd - start;
}

}  // namespace mylna::guest
