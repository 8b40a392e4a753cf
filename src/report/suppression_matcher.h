#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/frames.h"
#include "report/suppression.h"

namespace mylna::report {

// Whether `entry` is about this kind of report. It needs no symbols.
bool concerns(const Suppression& entry, const Report& report);

// Tries entries against one stack.
class StackMatcher {
 public:
  explicit StackMatcher(std::span<const Frame> frames) : frames_(frames), names_(frames.size()) {}

  bool matches(const Suppression& entry);

 private:
  struct Names {
    std::string qualified;
    std::string canonical;  // for the C library's functions and mylna's stand-ins only
  };

  bool matches_frame(const FramePattern& pattern, std::size_t index);
  bool matches_function(const FramePattern& pattern, std::size_t index);

  std::span<const Frame> frames_;
  std::vector<std::optional<Names>> names_;
};

}  // namespace mylna::report
