#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "debuginfo/symbolizer.h"

// The frames that reports show and suppressions match.
namespace mylna::findings {

inline constexpr std::string_view kBelowMain = "(below main)";

struct Frame : debuginfo::Frame {
  unsigned depth = 0;       // among the real frames; an inlined frame shares that of its host
  bool user = false;        // not a library's
  bool intercept = false;   // a checker's stand-in for malloc, strlen or their kin
  bool below_main = false;  // the C library's start-up code
};
using Frames = std::vector<Frame>;  // the innermost first

bool holds_intercepts(std::string_view object);
bool is_start_up(std::string_view symbol);
bool is_in_c_library(const Frame& frame);

// Works out what Frame adds to the symbolizer's answer.
void classify(Frames& frames);
// The same for frames from a file, whose names are as they were shown. A symbol that the file lacks becomes a
// pattern for it, or stays empty if the name allows none.
void classify_shown(Frames& frames);

const Frame* first_user_frame(std::span<const Frame> frames);
// Its position; 0 if there is none.
std::size_t first_user_index(std::span<const Frame> frames);

}  // namespace mylna::findings
