#include "viewer/html/function_table.h"

#include <algorithm>
#include <numeric>

#include "profile/diff.h"

namespace mylna::html {

FunctionTable::Key FunctionTable::key_of(const profile::Profile& profile, const profile::Node& node) {
  return {node.name, profile.objects[node.object], profile.files[node.file], node.inlined};
}

std::vector<PageFunction> FunctionTable::number(const profile::Profile& profile,
                                                const profile::CallGraph& graph) {
  std::vector<profile::NodeId> order(graph.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  const auto cost = [&](profile::NodeId id) {
    return std::pair(graph.nodes[id].self[profile.default_event],
                     graph.nodes[id].inclusive[profile.default_event]);
  };
  std::stable_sort(order.begin(), order.end(),
                   [&](profile::NodeId a, profile::NodeId b) { return cost(a) > cost(b); });
  std::vector<PageFunction> numbers(order.size());
  for (const profile::NodeId id : order) {
    const profile::Node& node = graph.nodes[id];
    const auto [entry, is_new] = numbers_.emplace(key_of(profile, node), names_.size());
    numbers[id] = entry->second;
    if (!is_new) continue;
    names_.push_back(node.name);
    files_.push_back(sources_.intern(profile.files[node.file]));
    objects_.push_back(object_paths_.intern(profile.objects[node.object]));
    inlined_.push_back(node.inlined ? 1 : 0);
  }
  return numbers;
}

void FunctionTable::pair_up(const profile::Profile& first, const profile::Profile& second) {
  for (const bool fold_loader : {true, false}) {
    const profile::CallGraph first_graph = profile::build_call_graph(first, {.fold_loader = fold_loader});
    const profile::CallGraph second_graph = profile::build_call_graph(second, {.fold_loader = fold_loader});
    const std::vector<PageFunction> numbers = number(first, first_graph);
    for (const profile::NodePair pair : profile::match_nodes(first, first_graph, second, second_graph)) {
      if (pair.first == profile::kNone || pair.second == profile::kNone) continue;
      numbers_.emplace(key_of(second, second_graph.nodes[pair.second]), numbers[pair.first]);
    }
  }
}

Json FunctionTable::json() const {
  Json json;
  json.begin_object().field("names", names_).field("files", files_).field("objects", objects_);
  json.field("inlined", inlined_).key("objectPaths").begin_array().value("");
  for (std::uint32_t object = 1; object < object_paths_.size(); ++object) json.value(object_paths_[object]);
  return json.end_array().end_object();
}

}  // namespace mylna::html
