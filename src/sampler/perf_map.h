#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "debuginfo/range_map.h"

namespace mylna::sampler {

// The names that a JIT compiler gave its code, in lines of "START SIZE name" with hexadecimal numbers.
// Malformed lines are skipped, since the writer may be in the middle of one; later lines win.
class PerfMap {
 public:
  static constexpr std::uint64_t kMaxFileSize = 1 * kGiB;

  explicit PerfMap(std::string_view text);
  // From /tmp/perf-PID.map; empty if that is absent, too large or no regular file.
  static PerfMap of_process(pid_t process);

  std::string_view name_at(Address address) const;  // empty if there is none

 private:
  std::vector<std::string> names_;
  debuginfo::RangeMap ranges_;
};

}  // namespace mylna::sampler
