#pragma once

// The sections of the page, in the form that web/src/data/format.ts defines.

#include <optional>
#include <string>
#include <vector>

#include "profile/dhat_profile.h"
#include "profile/heap_profile.h"
#include "viewer/findings/merged_report.h"
#include "viewer/html/sources.h"

namespace mylna::html {

struct Run {
  std::vector<std::string> files;
  profile::Profile profile;
};

struct Comparison {
  std::string label;
  std::string kind;  // "single", "difference" or "beside"
  std::size_t main = 0;
  std::optional<std::size_t> other;
};

Json profile_section(const std::vector<Run>& runs, const std::vector<Comparison>& comparisons,
                     const viewer::Settings& settings, Chunks& chunks, Sources& sources);

ChunkId heap_section(const profile::HeapProfile& heap, std::string_view file, Chunks& chunks,
                     Sources& sources);

ChunkId dhat_section(const profile::DhatProfile& dhat, std::string_view file, Chunks& chunks,
                     Sources& sources);

ChunkId findings_section(findings::MergedReport report, Chunks& chunks, Sources& sources);

}  // namespace mylna::html
