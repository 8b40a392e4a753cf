#pragma once

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/spin_lock.h"
#include "options/options.h"
#include "tools/massif/ledger.h"
#include "tools/massif/thread_state.h"

namespace mylna::massif {

// A thread's changes that the ledger has not seen.
struct alignas(64) Account {
  SpinLock lock;  // others take it only to settle the account
  bool open = false;
  std::int64_t granted = 0;
  std::int64_t credit = 0;  // `granted` less the growth of `changes`
  std::size_t count = 0;
  std::array<Change, 256> changes;

  // Only the thread itself uses these.
  Range stack;  // ends at the first stack pointer
  std::int64_t stack_bytes = 0;
};

// Brings the changes of all threads to the ledger, and keeps the clock.
//
// The room below the peak is lent to threads as credit. A change within a thread's credit cannot make a peak,
// so it waits in the thread's account. One that might make a peak settles all accounts first.
class Bookkeeper {
 public:
  Bookkeeper(const options::MassifOptions& options, const toolkit::CallContexts& contexts);

  void add_thread(guest::Thread& thread);
  void remove_thread(guest::Thread& thread);
  // In the child of a fork.
  void keep_only(guest::Thread& thread);

  void record(guest::Thread& thread, const Change& change) {
    if (unit_ == options::TimeUnit::kBytes) thread.ticks[0] += std::abs(change.heap_growth());
    watches_stacks_ ? record_with_stack(thread, change) : enter(thread, change);
  }
  // Puts the thread's time on the shared clock.
  void publish_time(guest::Thread& thread);

  // Up to date. The world must be stopped while it is in use.
  const Ledger& settled_ledger();
  // The same with the clock left alone, so that a look has no effect on later snapshots.
  const Ledger& ledger_at_last_change();

 private:
  std::int64_t time_for(const guest::Thread& thread) const {
    return time_after(static_cast<std::int64_t>(thread.tick_sum()));
  }
  std::int64_t time_after(std::int64_t ticks) const {
    if (unit_ == options::TimeUnit::kMilliseconds) return milliseconds();
    return published_time_.load(std::memory_order_relaxed) + ticks;
  }
  void enter(guest::Thread& thread, const Change& change) {
    threaded_ ? enter_among_threads(thread, change) : ledger_.commit(change, time_for(thread));
  }
  std::int64_t milliseconds() const;
  void enter_among_threads(guest::Thread& thread, const Change& change);
  void enter_under_lock(guest::Thread& thread, const Change& change);
  void record_with_stack(guest::Thread& thread, const Change& of_heap);
  void settle(Account& account);
  void settle_all();

  const options::TimeUnit unit_;
  const bool watches_stacks_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool threaded_ = false;  // changes only while no other thread runs
  std::atomic<std::int64_t> next_snapshot_time_ = 0;
  alignas(64) std::atomic<std::int64_t> published_time_ = 0;

  alignas(64) SpinLock lock_;  // taken before an account's
  std::int64_t granted_ = 0;   // never more than the ledger's headroom
  std::vector<Account*> open_accounts_;
  std::vector<std::unique_ptr<Account>> accounts_;
  Ledger ledger_;
};

}  // namespace mylna::massif
