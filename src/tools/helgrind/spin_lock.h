#pragma once

#include <atomic>
#include <ctime>

#include "base/raw_syscall.h"

namespace mylna::helgrind {

// For helpers that may use no library. A holder never parks, so none is held while the world is stopped.
class alignas(64) SpinLock {
 public:
  void lock() {
    while (taken_.exchange(true, std::memory_order_acquire)) [[unlikely]] wait();
  }
  void unlock() { taken_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait() const {
    constexpr int kSpins = 200, kYields = 100;
    for (int round = 0; taken_.load(std::memory_order_relaxed); round += round < kSpins + kYields ? 1 : 0) {
      const timespec nap{0, 50'000};
      if (round < kSpins) {
        __builtin_ia32_pause();
      } else if (round < kSpins + kYields) {
        raw_syscall(SYS_sched_yield);
      } else {
        raw_syscall(SYS_nanosleep, &nap);  // the holder may have a lower priority
      }
    }
  }

  std::atomic<bool> taken_ = false;
};

}  // namespace mylna::helgrind
