#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "base/raw_syscall.h"
#include "guest/chaos.h"
#include "guest/thread.h"

namespace mylna::guest {

// All threads, and the means to stop them. A thread is either running or parked. A parked thread
// has its registers saved and holds no lock and no address in the code cache, except in its frames.
class World {
 public:
  // The thread is running from then on.
  void add(Thread& thread);
  // Returns whether it was the last.
  bool remove(Thread& thread);

  void park(Thread& thread) {
    if (chaos::enabled) [[unlikely]]
      check_and_perturb(thread);
    thread.running.store(false, std::memory_order_release);
  }
  void unpark(Thread& thread) {
    wait_while_equal(thread.detained, 1);
    thread.running = true;
    if (stopped_ != 0 || thread.detained != 0) [[unlikely]]
      wait_for_resume(thread);
  }
  // Parks the thread for as long as another wants the world stopped.
  void yield_if_stopped(Thread& thread) { unpark(thread); }

  // Returns when all other threads are parked. The caller may itself be parked on the way. Nests.
  void stop(Thread& self);
  void resume();
  // Ends the stop at every depth, but not for the other threads that `stays` accepts, which may then be
  // killed.
  void resume_except(Thread& self, bool (*stays)(Thread&));
  // Undoes that.
  void stop_all_again(Thread& self, bool (*stayed)(Thread&));
  // With the world stopped. A thread that has been removed holds the C library's locks on its way out.
  void await_departed();
  // In the child of a fork that was made with the world stopped.
  void keep_only(Thread& self);

  // Calls `visit(Thread&)` in the order of their numbers.
  template <class Visitor>
  void for_each_thread(Visitor&& visit) {
    const std::lock_guard lock(list_mutex_);
    for (Thread* thread : threads_) {
      if (thread != nullptr) visit(*thread);
    }
  }
  int thread_count() const { return count_; }

 private:
  static void check_and_perturb(const Thread& thread);
  void wait_for_resume(Thread& thread);
  void give_others_a_turn();
  void forget_departed();

  std::mutex list_mutex_;
  std::vector<Thread*> threads_;  // by number
  std::vector<int> departed_;     // the ids of removed threads that may still exist
  std::atomic<int> count_ = 0;
  std::atomic<int> stopped_ = 0;
  std::atomic<Thread*> stopper_ = nullptr;
  int depth_ = 0;
  std::atomic<bool> held_others_ = false;  // during the last stop
  std::atomic<std::uint64_t> resumed_at_ = 0;
};

class StoppedWorld {
 public:
  StoppedWorld(World& world, Thread& self) : world_(world) { world.stop(self); }
  ~StoppedWorld() { world_.resume(); }
  StoppedWorld(const StoppedWorld&) = delete;
  StoppedWorld& operator=(const StoppedWorld&) = delete;

 private:
  World& world_;
};

}  // namespace mylna::guest
