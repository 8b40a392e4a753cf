#include "guest/chaos.h"

#include <atomic>
#include <ctime>

#include "base/raw_syscall.h"

namespace mylna::guest::chaos {

namespace {

std::atomic<std::uint64_t> chaos_state;

// SplitMix64: threads and signal handlers can share it without a lock.
std::uint64_t next_random() {
  std::uint64_t bits = chaos_state += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

}  // namespace

void enable(std::uint64_t seed) {
  chaos_state = seed;
  enabled = true;
}

bool once_in(unsigned times) { return next_random() % times == 0; }

void delay() {
  if (!once_in(8)) return;
  const timespec pause{0, static_cast<long>(next_random() % 200'000)};
  raw_syscall(SYS_nanosleep, &pause);
}

}  // namespace mylna::guest::chaos
