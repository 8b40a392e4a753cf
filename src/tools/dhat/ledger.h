#pragma once

#include <deque>

#include "base/spin_lock.h"
#include "tools/dhat/access_counts.h"

namespace mylna::dhat {

struct Amount {
  std::int64_t bytes = 0, blocks = 0;
};

// One stack that has allocated, copied or counted.
struct Site {
  __extension__ using Wide = __int128;

  toolkit::StackId stack = 0;
  Row row = 0;
  Histogram histogram;
  std::uint64_t block_size = 0;  // of its first block
  bool has_mixed_sizes = false;
  Amount total, live, most;
  // While `peak_number` is not the ledger's, the site has not changed since the latest peak, and `live`
  // counts.
  Amount at_peak;
  std::uint64_t peak_number = 0;
  Wide lifetimes = 0;  // the sum of the times of death, less that of the times of birth
};

// The figures of all sites, and the clock. Thread-safe: the changes of all threads are put in one order.
class Ledger {
 public:
  // Where the accesses to a block are to be counted.
  struct Rows {
    Row plain;
    Histogram histogram;
  };

  Ledger();

  // Before a second thread runs.
  void expect_threads() { has_threads_ = true; }
  // Puts the thread's instructions on the clock.
  void publish_time(guest::Thread& thread);

  Rows allocate(guest::Thread& thread, const toolkit::HeapBlock& block);
  void free(guest::Thread& thread, const toolkit::HeapBlock& block);
  // The block stays with the site of `old`.
  Row resize(guest::Thread& thread, const toolkit::HeapBlock& old, std::uint64_t size);
  // For a block that is too large to get a histogram unasked. There is none if its site's sizes differ.
  Rows add_histogram(const toolkit::HeapBlock& block);
  // A copy, or an event of the program's own.
  void record(toolkit::StackId stack, std::uint64_t weight);

  // These need the world stopped.
  const std::deque<Site>& sites() const { return sites_; }
  Amount at_peak(const Site& site) const {
    return site.peak_number == peak_number_ ? site.at_peak : site.live;
  }
  std::uint64_t time() const { return time_; }
  std::uint64_t peak_time() const { return peak_time_; }

  static constexpr std::uint64_t kLargestUnasked = 1024;

 private:
  std::unique_lock<SpinLock> lock() {
    return has_threads_ ? std::unique_lock(lock_) : std::unique_lock<SpinLock>();
  }
  void advance(guest::Thread& thread);
  Site& site_of(toolkit::StackId stack);
  Site& add_site(toolkit::StackId stack);
  void change(Site& site, Amount growth);
  Histogram histogram_for(Site& site, const toolkit::HeapBlock& block, bool is_asked);

  bool has_threads_ = false;
  SpinLock lock_;
  Site** const by_stack_;
  std::deque<Site> sites_;
  Row next_histogram_ = kFirstHistogramRow;
  std::uint64_t time_ = 0;
  std::int64_t live_bytes_ = 0, peak_bytes_ = 0;
  std::uint64_t peak_number_ = 0, peak_time_ = 0;
};

}  // namespace mylna::dhat
