#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <unordered_map>

#include "toolkit/stacks/call_contexts.h"
#include "toolkit/wrapping/function_wrappers.h"

namespace mylna::toolkit {

// Counted from 1 in the order of creation. Unlike Thread::number, none is used again.
using ThreadId = std::uint32_t;

struct ThreadRecord {
  ThreadId id = 0;
  ThreadId parent = 0;     // 0 for the first thread
  StackId created_at = 0;  // in the parent
  Address exit_word = 0;   // the kernel clears it when the thread has ended; 0 if there is none
  std::string name;
};

// pthread_join and its relatives, in a C library that has symbols. Both may use libraries.
class JoinObserver {
 public:
  // Only for a call that waits without a time limit.
  virtual void on_join_started(guest::Thread& /*thread*/, ThreadId /*awaited*/) {}
  // `joined` is 0 if the call has failed, timed out or been cancelled.
  virtual void on_join_ended(guest::Thread& /*thread*/, ThreadId /*joined*/) {}

 protected:
  ~JoinObserver() = default;
};

// Every thread that the process has had: who made it and where, and who joins it. A tool forwards its events
// of the same names. Thread-safe.
class ThreadHistory {
 public:
  ThreadHistory(CallContexts& contexts, FunctionWrappers& wrappers, JoinObserver& observer);

  // Whether the call makes a thread that runs beside the caller.
  static bool creates_thread(const tool::Syscall& call);
  // Of the running thread.
  static ThreadId current();
  ThreadId last() const;
  ThreadRecord record(ThreadId id) const;
  void rename(ThreadId id, std::string name);

  void on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image);
  void on_syscall(guest::Thread& thread, const tool::Syscall& call);
  ThreadId on_thread_start(const guest::Thread* parent);

 private:
  struct Birth {
    ThreadRecord record;
    Address handle = 0;
  };
  template <bool kWaitsForEver>
  static bool enter_join(tool::LeafCall leaf, WrappedCall& call);
  static void leave_join(tool::LeafCall leaf, const WrappedCall& call);
  static void abandon_join(guest::Thread& thread, const WrappedCall& call);
  static ThreadHistory& owner_of(const WrappedCall& call);

  CallContexts& contexts_;
  FunctionWrappers& wrappers_;
  JoinObserver& observer_;
  const Wrapper join_, timed_join_;
  mutable std::mutex mutex_;
  std::deque<ThreadRecord> records_;
  std::unordered_map<const guest::Thread*, Birth> births_;  // by the parent
  // A pthread_t is the thread's pointer, in glibc and in musl.
  std::unordered_map<Address, ThreadId> by_handle_;
};

}  // namespace mylna::toolkit
