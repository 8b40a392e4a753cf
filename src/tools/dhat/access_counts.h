#pragma once

#include <mutex>
#include <vector>

#include "profile/dhat_profile.h"
#include "tools/dhat/thread_state.h"

// An access is counted for its site as it happens, so nothing waits in a buffer when a block is freed.
//
// Two tables lead from a heap address to a row of counters: one by 64 KiB for blocks with a span of their
// own, and one by 16 bytes for the others. A site has one plain row. One with a histogram also has a row for
// each 16 bytes of its blocks. Every thread has all the rows to itself, so no add needs a lock.
//
// A row holds the bytes read and written, and a step for each of its offsets: an access adds to the step at
// its first byte and subtracts from the one behind its last, so that the running sum of the steps is the
// histogram.
namespace mylna::dhat {

// The offset of a row in a thread's counters. Row 0 takes the accesses that belong to no block.
using Row = std::uint32_t;

inline constexpr int kFineShift = 4, kCoarseShift = 16;
inline constexpr std::uint64_t kFineBytes = 1 << kFineShift;
inline constexpr int kStepBytes = sizeof(std::uint32_t);
inline constexpr Row kRowBytes = kFineBytes * kStepBytes;
inline constexpr Row kFirstHistogramRow = 512 * kMiB, kRowsEnd = 1024 * kMiB;
// From a row.
inline constexpr std::int32_t kReadOffset = 0, kWrittenOffset = 8, kStepsOffset = kRowsEnd;
// Translated code counts no wider access, since its last step may lie behind the block.
inline constexpr int kWidestAccess = 64;

struct Histogram {
  Row first = 0;  // 0 if there is none
  std::uint32_t size = 0;

  explicit operator bool() const { return first != 0; }
  Row bytes_of_rows() const { return align_up(size + kWidestAccess, kFineBytes) * kStepBytes; }
};

// Thread-safe, except that the sums need the world stopped.
class AccessCounts {
 public:
  struct Bytes {
    std::uint64_t read = 0, written = 0;
  };

  AccessCounts();

  // Makes the tables follow the heap's use of memory.
  static toolkit::Heap::Settings heap_settings();

  // A thread takes over the counters of one that has ended.
  void add_thread(guest::Thread& thread);
  void remove_thread(guest::Thread& thread);

  static void attach(const toolkit::HeapBlock& block, Row plain, Histogram histogram);
  static void detach(const toolkit::HeapBlock& block);
  // The block has no histogram afterwards.
  static void follow_resize(const toolkit::HeapBlock& old, const toolkit::HeapBlock& block, Row plain);

  // What translated code does for a whole operand, for the part of `range` in the block where it starts.
  // Neither uses a library.
  static void count(guest::Thread& thread, const toolkit::Heap& heap, Range range, int reads, int writes);
  static void add(guest::Thread& thread, Row row, Bytes bytes);

  Bytes sum(Row plain, Histogram histogram) const;
  std::vector<profile::AccessRun> runs_of(Histogram histogram) const;

 private:
  std::mutex mutex_;
  std::vector<Address> counters_, unused_counters_;
};

}  // namespace mylna::dhat
