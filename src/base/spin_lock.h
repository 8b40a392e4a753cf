#pragma once

#include <atomic>

namespace mylna {

// For sections of a few dozen instructions.
class SpinLock {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
      wait_and_lock();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  void wait_and_lock();
  std::atomic<bool> held_ = false;
};

}  // namespace mylna
