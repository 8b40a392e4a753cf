#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "debuginfo/symbolizer.h"
#include "options/options.h"
#include "report/report.h"

// From addresses to the frames that reports show and suppressions match.
namespace mylna::report {

inline constexpr std::string_view kBelowMain = "(below main)";

struct Frame : debuginfo::Frame {
  unsigned depth = 0;       // among the real frames; an inlined frame shares that of its host
  bool user = false;        // not a library's
  bool intercept = false;   // mylna's stand-in for malloc, strlen or their kin
  bool below_main = false;  // the C library's start-up code
};
using Frames = std::vector<Frame>;

Frames resolve(const Stack& stack, debuginfo::Symbolizer& symbolizer, const options::Options& options);

// The frames down to main, unless --show-below-main.
std::span<const Frame> down_to_main(std::span<const Frame> frames, const options::Options& options);
// Those, within --num-callers.
std::span<const Frame> classic_part(std::span<const Frame> frames, const options::Options& options);

bool is_start_up(std::string_view symbol);
bool is_in_c_library(const Frame& frame);
const Frame* first_user_frame(std::span<const Frame> frames);

// As --demangle and --show-below-main have it; empty if it is not known.
std::string_view shown_name(const Frame& frame, const options::Options& options);
// As --fullpath-after has it.
std::string shown_file(const Frame& frame, const options::Options& options);

}  // namespace mylna::report
