#include "guest/world.h"

#include <algorithm>
#include <ctime>

#include "base/raw_syscall.h"

namespace mylna::guest {

void World::add(Thread& thread) {
  // Its creator is running and waits for it, so a stop that has begun cannot end before it sees this one.
  const std::lock_guard lock(list_mutex_);
  auto place = std::find(threads_.begin(), threads_.end(), nullptr);
  if (place == threads_.end()) place = threads_.insert(place, nullptr);
  *place = &thread;
  thread.number = static_cast<int>(place - threads_.begin()) + 1;
  thread.running = true;
  ++count_;
}

bool World::remove(Thread& thread) {
  const std::lock_guard lock(list_mutex_);
  if (count_ == 1) return true;
  threads_[thread.number - 1] = nullptr;
  --count_;
  return false;
}

void World::wait_for_resume(Thread& thread) {
  while ((stopped_ != 0 && stopper_ != &thread) || thread.detained != 0) {
    thread.running = false;
    wait_while_equal(stopped_, 1);
    wait_while_equal(thread.detained, 1);
    thread.running = true;
  }
}

void World::stop(Thread& self) {
  if (stopper_ == &self) {
    ++depth_;
    return;
  }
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
    const timespec pause{0, std::min(round + 1, 100) * 10'000L};
    raw_syscall(SYS_nanosleep, &pause);
  }
}

void World::resume() {
  if (--depth_ > 0) return;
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
    if (thread != &self) thread = nullptr;
  }
  count_ = 1;
}

}  // namespace mylna::guest
