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
#include "report/suppression.h"

// What the writers are given.
namespace mylna::report {

// A report with its stacks resolved.
struct Finding {
  std::uint64_t id = 0;
  Report report;
  Frames frames;
  std::vector<Frames> note_frames;  // one for each of the report's notes
  std::uint64_t count = 0;          // as an error
  Suppression* suppressed_by = nullptr;
  bool inherited = false;  // found by the parent, before a fork
};

struct Death {
  FatalSignal signal;
  Frames frames;

  std::string name() const;        // "SIGSEGV"
  std::string headline() const;    // "Process terminating with ..."
  std::string_view event() const;  // "Access not within mapped region"; empty if a process sent the signal
  bool has_address() const;
};

// The results so far.
struct Run {
  const options::Options& options;
  ToolInfo tool;
  std::deque<Finding> findings;
  std::vector<Suppression> suppressions;
  ErrorCounts counts;
  std::map<std::string, std::uint64_t> totals;
  std::optional<Death> death;

  // Those that were shown by this process, in their order.
  std::vector<const Finding*> own_findings() const;
  std::vector<std::string> banner() const;
};

}  // namespace mylna::report
