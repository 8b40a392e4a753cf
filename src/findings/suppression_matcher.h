#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "findings/frames.h"
#include "findings/suppression.h"

namespace mylna::findings {

// Whether `entry` is about the findings that `subject`, from Suppression::about, is. It needs no symbols.
bool concerns(const Suppression& entry, const Suppression& subject);

// Whether both are about invalid accesses. The size of one within a replaced function, such as memcpy, is the
// replacement's own choice, and Valgrind's differ from ours.
bool concerns_any_size(const Suppression& entry, const Suppression& subject);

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

}  // namespace mylna::findings
