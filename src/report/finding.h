#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/frames.h"
#include "report/reporter.h"
#include "report/suppression_file.h"

// What the writers are given.
namespace mylna::report {

using findings::Death;

Death death_by(const FatalSignal& signal, Frames stack);

// The results so far.
struct Run {
  const options::Options& options;
  ToolInfo tool;
  std::deque<Finding> findings;
  std::deque<Suppression> suppressions;
  ErrorCounts counts;
  std::map<std::string, std::uint64_t> totals;
  std::optional<Death> death;
  bool past_limit = false;  // new errors are no longer recorded

  // Those that were shown by this process, in their order.
  std::vector<const Finding*> own_findings() const;
  static bool is_own(const Finding& finding) {
    return finding.suppressed_by == nullptr && !finding.inherited;
  }
  std::vector<std::string> banner() const;
};

}  // namespace mylna::report
