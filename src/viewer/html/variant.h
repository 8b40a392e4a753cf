#pragma once

// A variant is a profile as seen with one choice of thread and folding. The analysis is done here, once for
// each variant, so that the page shows the very figures of the text report.

#include <vector>

#include "profile/call_graph.h"
#include "viewer/html/function_table.h"

namespace mylna::html {

inline constexpr std::size_t kFunctionsPerShard = 64;

struct Variant {
  const profile::Profile& profile;
  const profile::CallGraph& graph;
  std::vector<PageFunction> numbers;  // by NodeId
};

Json costs_json(const Variant& variant);
Json edges_json(const Variant& variant);
Json stacks_json(const Variant& variant);

}  // namespace mylna::html
