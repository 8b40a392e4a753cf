#include "guest/world.h"

#include <algorithm>
#include <ctime>

#include "base/cycle_clock.h"
#include "base/fatal.h"
#include "base/raw_syscall.h"

namespace mylna::guest {

namespace {

void sleep_for_microseconds(long count) {
  const timespec pause{0, count * 1000};
  raw_syscall(SYS_nanosleep, &pause);
}

}  // namespace

void World::check_and_perturb(const Thread& thread) {
  require(thread.resume == nullptr, "a helper parks its thread with an address in the code cache");
  chaos::delay();
}

void World::add(Thread& thread) {
  // Its creator is running and waits for it, so a stop that has begun cannot end before it sees this one.
  const std::lock_guard lock(list_mutex_);
  auto place = std::find(threads_.begin(), threads_.end(), nullptr);
  if (place == threads_.end()) place = threads_.insert(place, nullptr);
  *place = &thread;
  std::erase(departed_, thread.tid);
  thread.number = static_cast<int>(place - threads_.begin()) + 1;
  thread.running = true;
  ++count_;
}

bool World::remove(Thread& thread) {
  {
    const std::lock_guard lock(list_mutex_);
    if (count_ == 1) return true;
    threads_[thread.number - 1] = nullptr;
    --count_;
    forget_departed();
    // The first thread stays as a zombie, and leaves without the C library.
    if (thread.tid != raw_syscall(SYS_getpid)) departed_.push_back(thread.tid);
  }
  chaos::perturb();
  return false;
}

void World::forget_departed() {
  std::erase_if(departed_,
                [](int tid) { return raw_syscall(SYS_tgkill, raw_syscall(SYS_getpid), tid, 0) != 0; });
}

void World::await_departed() {
  const std::lock_guard lock(list_mutex_);
  for (forget_departed(); !departed_.empty(); forget_departed()) sleep_for_microseconds(20);
}

void World::wait_for_resume(Thread& thread) {
  while ((stopped_ != 0 && stopper_ != &thread) || thread.detained != 0) {
    held_others_ = true;
    thread.running = false;
    wait_while_equal(stopped_, 1);
    wait_while_equal(thread.detained, 1);
    thread.running = true;
  }
}

// Otherwise a thread that stops the world in a loop would do so again before the others had woken.
void World::give_others_a_turn() {
  constexpr std::uint64_t kShortTurnCycles = 500'000;
  if (held_others_.exchange(false) && cycles_now() - resumed_at_ < kShortTurnCycles)
    sleep_for_microseconds(200);
}

void World::stop(Thread& self) {
  if (chaos::enabled) check_and_perturb(self);
  if (stopper_ == &self) {
    ++depth_;
    return;
  }
  give_others_a_turn();
  for (int idle = 0; !stopped_.compare_exchange_strong(idle, 1); idle = 0) wait_for_resume(self);
  stopper_ = &self;
  depth_ = 1;
  for (int round = 0;; ++round) {
    bool waiting = false;
    for_each_thread([&](Thread& thread) {
      if (&thread == &self || !thread.running) return;
      waiting = true;
      thread.interrupt();
    });
    if (!waiting) return;
    sleep_for_microseconds(std::min(round + 1, 100) * 10L);
  }
}

void World::resume() {
  if (--depth_ > 0) return;
  chaos::perturb();
  resumed_at_ = cycles_now();
  stopper_ = nullptr;
  stopped_ = 0;
  wake_all(stopped_);
}

void World::resume_except(Thread& self, bool (*stays)(Thread&)) {
  for_each_thread([&](Thread& thread) {
    if (&thread != &self && stays(thread)) thread.detained = 1;
  });
  depth_ = 1;
  resume();
}

void World::stop_all_again(Thread& self, bool (*stayed)(Thread&)) {
  stop(self);
  for_each_thread([&](Thread& thread) {
    if (stayed(thread) && thread.detained.exchange(0) != 0) wake_all(thread.detained);
  });
}

void World::keep_only(Thread& self) {
  for (Thread*& thread : threads_) {
    if (thread == nullptr || thread == &self) continue;
    // The C library will give its stack, and with it the poll page, to a new thread.
    thread->clear_interrupt();
    thread = nullptr;
  }
  count_ = 1;
}

}  // namespace mylna::guest
