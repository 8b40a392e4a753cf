#pragma once

#include <array>
#include <vector>

#include "toolkit/heap/allocator.h"
#include "toolkit/threads/thread_history.h"
#include "tools/helgrind/memory/token.h"

namespace mylna::helgrind {

struct Detector;

// A call of one of the program's functions.
struct CallPlace {
  Address function = 0;
  toolkit::StackId callers = 0;
};

struct HeldLock {
  Address address;
  std::uint32_t serial;  // tells it from other locks that have had the address
  bool is_exclusive;
  CallPlace taken_at;
};

// The tool's word is the Token of an access to a whole granule, made now.
struct ThreadState {
  bool is_after(Time other) const { return other <= clock[slot_of(other)]; }
  toolkit::StackId context() const { return Token{thread->tool_word()}.context(); }
  void set_context(toolkit::StackId stack) const {
    thread->tool_word() = stamp | std::uint64_t{stack} << Token::kContextShift;
  }
  void update_stamp() {
    stamp = Token::of(ignores != 0 ? 0 : time, 0, kAllBytes).bits;
    set_context(context());
  }

  // Translated code uses these.
  std::uint64_t stamp;  // the tool's word without the context
  Address address;      // of the access for which it calls a helper
  Address cell_mask;    // 0 while `locked_checks` lasts: see begin_locked_checks
  Spilled* displaced;
  Spilled* own_accesses;
  std::atomic<std::uint64_t>* call_cache;
  const std::atomic<std::uint32_t>* watched_version;  // of the word that a locked instruction is changing
  std::uint32_t seen_version;
  std::array<Time, kSlots> clock;

  Detector* detector;
  guest::Thread* thread;
  toolkit::ThreadId id;
  Time time;             // 0 if no slot was free: its accesses are then checked, but not recorded
  std::uint8_t ignores;  // a bit for each AccessKind, on the program's request
  std::vector<HeldLock>* held;
  std::array<std::uint64_t, 64> known_nestings;  // hashes of those that the lock order has seen
  int locked_checks;
  std::atomic<int> once_depth;
  int transfer_depth;    // of calls like read and write
  bool has_own_syscall;  // the program, and not its C library, owns the memory of the present one
  bool is_waiting_for_lock;
  bool is_new;                // its stack has yet to be told of
  Address annotated_barrier;  // that it has last waited at
  toolkit::AllocatorThread allocator;
};

// Too large for Thread::state, which points here so that other threads find it.
inline constinit thread_local ThreadState this_thread{};

// Null before the thread has started and after it has ended.
inline ThreadState*& state_of(guest::Thread& thread) { return thread.state<ThreadState*>(); }

}  // namespace mylna::helgrind
