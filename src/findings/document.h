#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "findings/finding.h"

namespace mylna::findings {

struct ErrorCounts {
  std::uint64_t errors = 0;
  std::uint64_t contexts = 0;
  std::uint64_t suppressed = 0;
  std::uint64_t suppressed_contexts = 0;
};

struct UsedSuppression {
  std::string name;
  std::string file;
  unsigned line = 0;
  std::uint64_t count = 0;
};

// The results of one process, as its XML or JSON holds them.
struct Document {
  std::string tool;
  std::uint64_t pid = 0;
  std::vector<std::string> command;
  std::vector<Finding> findings;
  std::optional<Death> death;
  ErrorCounts counts;
  std::map<std::string, std::uint64_t> totals;
  std::vector<UsedSuppression> used_suppressions;

  // Of one that was read.
  std::string file;
  bool breaks_off = false;  // the process was killed before it finished the file
};

}  // namespace mylna::findings
