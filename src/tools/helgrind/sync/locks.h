#pragma once

#include <optional>

#include "tools/helgrind/sync/lock_order.h"
#include "tools/helgrind/sync/objects.h"

namespace mylna::helgrind {

struct LockUse {
  enum Trait : std::uint8_t {
    kShared = 1,
    kTried = 2,      // the thread would not have waited, so no order follows
    kAnnotated = 4,  // the program's own, which it reads and writes as it likes
    kLenient = 8,    // unlocking it is also how it is initialised
  };
  bool has(Trait trait) const { return (traits & trait) != 0; }

  Address address;
  Address function;
  unsigned traits = 0;
};

// Mutexes, spin locks and reader-writer locks: who holds them, the order that they give, and their misuse.
// The members save the extended state themselves where they need to.
class Locks {
 public:
  explicit Locks(Detector& detector) : detector_(detector) {}

  void on_acquired(ThreadState& thread, const LockUse& use);
  void on_releasing(ThreadState& thread, const LockUse& use);
  void on_initialised(ThreadState& thread, Address address);
  void on_destroying(ThreadState& thread, const LockUse& use, std::string_view function);
  void on_thread_exit(ThreadState& thread);
  void on_fork_child(const ThreadState& thread, toolkit::ThreadId last_id);
  static bool holds(const ThreadState& thread, Address address);

  const std::vector<HeldLock>& held_by(ThreadState& thread) {
    drop_stale(thread);
    return *thread.held;
  }
  std::optional<CallPlace> first_use(Address address);
  // For the monitor: all, or the one at `address`.
  std::string describe(std::optional<Address> address);

  // These two need the granule's lock. A plain write to a lock makes a new one there, as a constructor does.
  // Returns whether further writes should be told.
  bool on_written(ThreadState& thread, Address granule, Bytes bytes);
  void remove(SyncObject& object);  // of any kind; it uses libraries

 private:
  void inherit_from(ThreadState& thread, toolkit::ThreadId owner);
  void note_nesting(ThreadState& thread, const HeldLock& taken);
  bool enter_in_order(ThreadState& thread, const HeldLock& lock);
  void drop_stale(ThreadState& thread);
  SyncObject* find(const HeldLock& lock) const;

  Detector& detector_;
  LockOrder order_;
  std::atomic<std::uint32_t> last_serial_ = 0;
  // In the child of a fork, the threads up to this one are gone, and their locks are anyone's to release.
  toolkit::ThreadId last_before_fork_ = 0, fork_survivor_ = 0;
};

}  // namespace mylna::helgrind
