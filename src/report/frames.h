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

using findings::Finding;
using findings::Frame;
using findings::Frames;
using findings::is_start_up;

Frames resolve(const Stack& stack, debuginfo::Symbolizer& symbolizer, const options::Options& options);

// The frames down to main, unless --show-below-main.
std::span<const Frame> down_to_main(std::span<const Frame> frames, const options::Options& options);
// Those, within --num-callers.
std::span<const Frame> classic_part(std::span<const Frame> frames, const options::Options& options);

// As --demangle, --show-below-main and --sym-offsets have it; empty if it is not known.
std::string shown_name(const Frame& frame, const options::Options& options);
// As --fullpath-after has it.
std::string shown_file(const Frame& frame, const options::Options& options);

// Stacks as documents hold them, under the names that are shown. XML has the classic part. JSON has all down
// to main, and no offsets.
Frames classic_frames(std::span<const Frame> frames, const options::Options& options);
Frames deep_frames(std::span<const Frame> frames, const options::Options& options);
Finding as_shown(Finding finding, decltype(deep_frames)& show, const options::Options& options);

}  // namespace mylna::report
