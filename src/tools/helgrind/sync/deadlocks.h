#pragma once

#include <map>
#include <mutex>

#include "tools/helgrind/thread_state.h"

namespace mylna::helgrind {

// A thread that sleeps without a time limit, until it gets a lock or another thread ends.
struct Wait {
  toolkit::ThreadId thread = 0;
  CallPlace at;
  Address lock = 0;
  bool is_exclusive = true;
  toolkit::ThreadId awaited = 0;
  std::vector<HeldLock> held;
};

// Reports threads that wait for each other, and ends the process once no other is left. Thread-safe; it uses
// libraries.
class Deadlocks {
 public:
  explicit Deadlocks(Detector& detector) : detector_(detector) {}

  void begin_wait(ThreadState& thread, Wait wait);
  void end_wait(const ThreadState& thread);
  void on_thread_start();
  void on_thread_exit(ThreadState& thread);
  void on_fork_child();

 private:
  const Wait* blocker_of(const Wait& wait) const;
  void end_if_all_are_stuck(ThreadState& thread);

  Detector& detector_;
  std::mutex mutex_;
  std::map<toolkit::ThreadId, Wait> waits_;
  std::size_t live_threads_ = 0;
  bool has_reported_ = false;
};

}  // namespace mylna::helgrind
