#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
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

inline constexpr std::string_view kErrorLimitNotice =
    "The error limit was reached, so later errors are missing.";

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
  bool reached_error_limit = false;
  bool breaks_off = false;  // the process was killed before it finished the file

  std::string file;  // of one that was read
};

}  // namespace mylna::findings
