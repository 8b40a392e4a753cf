#pragma once

#include <array>

#include "base/cycle_clock.h"

// Where a thread's time in Memcheck's helpers goes, for --stats.
namespace mylna::memcheck {

enum Activity : std::uint8_t { kSlowPaths, kStrings, kHeapCalls, kStacks, kActivityCount };

struct Activities {
  bool timed;
  std::array<std::uint64_t, kActivityCount> count, cycles;

  void add(const Activities& other) {
    for (int activity = 0; activity < kActivityCount; ++activity) {
      count[activity] += other.count[activity];
      cycles[activity] += other.cycles[activity];
    }
  }
};

class Stopwatch {
 public:
  Stopwatch(Activities& activities, Activity activity)
      : activities_(activities), activity_(activity), started_(activities.timed ? cycles_now() : 0) {}
  ~Stopwatch() {
    if (started_ == 0) [[likely]]
      return;
    ++activities_.count[activity_];
    activities_.cycles[activity_] += cycles_now() - started_;
  }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

 private:
  Activities& activities_;
  const Activity activity_;
  const std::uint64_t started_;
};

}  // namespace mylna::memcheck
