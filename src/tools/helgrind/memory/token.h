#pragma once

#include <atomic>

#include "base/address.h"
#include "toolkit/stacks/call_contexts.h"
#include "tools/helgrind/clocks/time.h"

namespace mylna::helgrind {

inline constexpr std::uint64_t kGranule = 8;
// A bit for each byte of a granule.
using Bytes = std::uint8_t;
inline constexpr Bytes kAllBytes = 0xFF;

constexpr Bytes bytes_in(Address granule, Range range) {
  range = range.clipped_to(Range::sized(granule, kGranule));
  return range.empty() ? 0 : static_cast<Bytes>(((1U << range.size()) - 1) << (range.start - granule));
}

// One access to one granule, in a word that is read and written whole.
struct Token {
  static constexpr int kContextShift = 32, kBytesShift = 56;
  static constexpr toolkit::StackId kContexts = 1U << 22;
  static constexpr std::uint64_t kTimeBits = ~Time{0};
  static constexpr std::uint64_t kContextBits = std::uint64_t{kContexts - 1} << kContextShift;
  static constexpr std::uint64_t kBytesBits = std::uint64_t{kAllBytes} << kBytesShift;
  // It has taken the place of an earlier access to other bytes, which happened before it.
  static constexpr std::uint64_t kDisplacing = 1ULL << 54;

  static constexpr Token of(Time time, toolkit::StackId context, Bytes bytes) {
    return {time | std::uint64_t{context} << kContextShift | std::uint64_t{bytes} << kBytesShift};
  }
  // Stands in a cell whose accesses are in the threads' own tables.
  static constexpr Token crowded() { return {kNever}; }

  Time time() const { return static_cast<Time>(bits); }
  toolkit::StackId context() const {
    return static_cast<toolkit::StackId>((bits & kContextBits) >> kContextShift);
  }
  Bytes bytes() const { return static_cast<Bytes>(bits >> kBytesShift); }
  bool is_displacing() const { return (bits & kDisplacing) != 0; }
  bool is_crowded() const { return time() == kNever; }

  std::uint64_t bits = 0;
};

using SiteId = std::uint32_t;

enum AccessKind : std::uint8_t { kWrite, kRead };

// The last write and the last read of a granule, by AccessKind.
struct Cell {
  std::array<std::atomic<std::uint64_t>, 2> token;
  std::array<std::atomic<SiteId>, 2> site;
};

// An access that has no room in its cell, in a table that is indexed by its address's low bits.
struct alignas(32) Spilled {
  std::atomic<std::uint64_t> token;
  std::atomic<std::uint64_t> check;  // the token xor the granule's address, so that a torn entry fits none
  std::atomic<SiteId> site;
};
inline constexpr std::size_t kDisplacedEntries = 8192;  // of each kind, for all threads
inline constexpr std::size_t kOwnEntries = 2048;        // of each kind, for each slot

struct Access {
  Token token;
  SiteId site = 0;
  AccessKind kind = kRead;
};

}  // namespace mylna::helgrind
