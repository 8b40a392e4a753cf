#pragma once

// The text reports. All throw Error for settings that do not fit the profile.

#include <string>

#include "viewer/analysis.h"
#include "viewer/comparison.h"
#include "viewer/inputs.h"
#include "viewer/source_files.h"

namespace mylna::viewer {

// Functions, cycles and hot lines, and what the settings add to them.
std::string profile_report(const profile::Profile& profile, const Settings& settings);

// The command, the totals and the file's own notes.
std::string profile_header(const Analysis& analysis);
std::string annotated_sources(const Analysis& analysis, SourceFiles& sources);
std::string annotated_instructions(const Analysis& analysis, SourceFiles& sources);

// Time beside instructions and calls, and gprof's flat profile and call graph.
std::string time_and_counts_report(const profile::Profile& samples, const profile::Profile& counts,
                                   const Settings& settings);

std::string heap_report(const NamedHeap& heap, const Settings& settings);
// Wasteful sites first, then the largest.
std::string dhat_report(const profile::DhatProfile& dhat, const Settings& settings);

std::string diff_report(const Comparison& comparison, const Settings& settings);

}  // namespace mylna::viewer
