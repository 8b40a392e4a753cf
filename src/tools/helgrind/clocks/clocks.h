#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "tools/helgrind/pool.h"
#include "tools/helgrind/thread_state.h"

namespace mylna::helgrind {

// What an object knows of each slot's time. Its user keeps other threads away from it.
struct Clock {
  Pool::Handle times = 0;
  std::uint16_t size = 0;
  std::uint16_t era = 0;  // it is empty unless this is the present one
};

// The happens-before relation. Wherever it is not exact it errs towards order, which hides races and invents
// none. Only what says so uses a library.
class Clocks {
 public:
  struct Locks {
    std::vector<Address> shown;
    std::size_t count = 0;
  };

  Clocks();

  // These three are followed by tick() before the thread's next access; acquire only if it gives true.
  void release(const ThreadState& thread, Clock& clock) { merge(clock, thread.clock.data(), width()); }
  bool acquire(ThreadState& thread, const Clock& clock) const;
  // All that the thread which had `time` knew then, and what it has learnt since.
  bool acquire_from(ThreadState& thread, Time time);
  void release_for(Time time, Clock& clock);
  void merge(Clock& into, const Clock& from);
  void discard(Clock& clock);
  void tick(ThreadState& thread);

  // The slots below this have been used.
  unsigned width() const { return width_.load(std::memory_order_acquire); }
  Spilled* table_of(unsigned slot) const { return tables_ + slot * 2 * kOwnEntries; }

  // The rest use libraries.
  void start_thread(ThreadState& thread, const ThreadState* parent);
  void end_thread(ThreadState& thread);
  void join(ThreadState& thread, toolkit::ThreadId ended);
  toolkit::ThreadId thread_at(Time time);
  // Nothing if it is too long ago.
  std::optional<Locks> locks_at(Time time) const;

  // Threads that use up their epochs move to new slots, which makes every clock wider.
  bool wants_new_era() const { return exhausted_.load(std::memory_order_relaxed) >= kMostExhausted; }
  // With the world stopped, and every recorded access forgotten. Each thread then needs start_thread.
  void begin_era();

 private:
  static constexpr unsigned kMostExhausted = 32;
  static constexpr std::size_t kRememberedEpochs = 4096;

  struct Tenure {
    Time first;
    toolkit::ThreadId thread;
  };
  struct Slot {
    const ThreadState* holder = nullptr;
    Time last = 0;  // with `final`, what the latest holder has left
    Clock final;
    std::vector<Tenure> tenures;
  };
  struct LocksOfEpoch {
    Time time;
    std::uint32_t count;
    std::array<Address, 3> addresses;
  };

  void merge(Clock& into, const Time* times, unsigned count);
  template <class Visit>
  void with_clock_of(Time time, Visit&& visit);
  unsigned choose_slot(const ThreadState& thread);
  void take_slot(ThreadState& thread);
  void leave_slot(ThreadState& thread);
  void move_to_new_slot(ThreadState& thread);
  LocksOfEpoch& locks_entry(Time time) const {
    return lock_history_[slot_of(time) * kRememberedEpochs + time / (2 * kEpoch) % kRememberedEpochs];
  }

  Pool pool_;
  Spilled* const tables_;
  LocksOfEpoch* const lock_history_;
  std::uint16_t era_ = 1;
  std::atomic<unsigned> width_ = 1;
  std::atomic<unsigned> exhausted_ = 0;

  SpinLock lock_;
  std::vector<Slot> slots_{kSlots};
  std::deque<unsigned> free_slots_;  // the oldest first
  std::vector<Time> last_times_;     // of ended threads, by id
};

}  // namespace mylna::helgrind
