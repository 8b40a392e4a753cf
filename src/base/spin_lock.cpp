#include "base/spin_lock.h"

#include <sched.h>

#include <ctime>

namespace mylna {

void SpinLock::wait_and_lock() {
  constexpr int kSpins = 100;
  for (int round = 0; held_.load(std::memory_order_relaxed) || held_.exchange(true); ++round) {
    if (round < kSpins) {
      __builtin_ia32_pause();
    } else if (round < 2 * kSpins) {
      sched_yield();
    } else {  // the holder may have a lower priority
      const timespec pause{0, 50'000};
      nanosleep(&pause, nullptr);
    }
  }
}

}  // namespace mylna
