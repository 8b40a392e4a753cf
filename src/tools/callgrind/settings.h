#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "options/options.h"
#include "profile/profile.h"

namespace mylna::callgrind {

enum Event : std::uint8_t {
  kIr,
  kDr,
  kDw,
  kI1mr,
  kD1mr,
  kD1mw,
  kILmr,
  kDLmr,
  kDLmw,
  kBc,
  kBcm,
  kBi,
  kBim,
  kGe,
  kSysCount,
  kSysTime,
  kSysCpuTime,
  // Those of DetailedCaches.
  kILdmr,
  kDLdmr,
  kDLdmw,
  kAcCost1,
  kSpLoss1,
  kAcCost2,
  kSpLoss2,
  kEventCount,
};

// Sums may wrap around on the way: an open call holds its start time, negated.
using Count = std::uint64_t;
using Counts = std::array<Count, kEventCount>;

inline void add(Counts& sum, const Counts& more) {
  for (int event = 0; event < kEventCount; ++event) sum[event] += more[event];
}
inline void subtract(Counts& sum, const Counts& less) {
  for (int event = 0; event < kEventCount; ++event) sum[event] -= less[event];
}

profile::Event describe(Event event, options::SystemTime unit);

// What the options come to. The last two fields change only with the world stopped and the code flushed.
struct Settings {
  explicit Settings(const options::Options& all);

  const options::CallgrindOptions& options;
  bool call_graph;            // false for Cachegrind
  bool traced;                // runs are written to a buffer for the Simulator, which counts them
  bool detailed_caches;       // write-backs, prefetching or the use of lines are simulated
  std::vector<Event> events;  // in the file's order
  int width;                  // events from this one on stay zero
  options::CacheShape i1, d1, ll;

  bool instrumenting;
  bool inline_calls;  // otherwise a helper follows every call and return
};

}  // namespace mylna::callgrind
