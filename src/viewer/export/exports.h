#pragma once

// Reports for other programs. docs/report.md describes the JSON.

#include <string>

#include "viewer/analysis.h"
#include "viewer/comparison.h"
#include "viewer/inputs.h"

namespace mylna::viewer {

std::string json_export(const Inputs& inputs, const Settings& settings);
std::string json_export(const Comparison& comparison);

std::string dot_export(const Analysis& analysis);
std::string folded_export(const Analysis& analysis);
// One part, since callgrind_annotate and gprof2dot read no more.
std::string callgrind_export(const Analysis& analysis);

// The findings of all processes as one run, since code scanning takes one for each tool.
std::string sarif_export(const Inputs& inputs);

}  // namespace mylna::viewer
