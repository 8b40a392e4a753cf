#include "viewer/html/variant.h"

#include <algorithm>
#include <unordered_map>

namespace mylna::html {
namespace {

using Columns = std::vector<profile::Costs>;  // by event, then by row

void add_to_row(Columns& columns, std::size_t row, profile::CostSpan costs) {
  for (std::size_t event = 0; event < columns.size(); ++event) {
    profile::Costs& column = columns[event];
    if (column.size() <= row) column.resize(row + 1);
    column[row] = profile::saturating_sum(column[row], profile::cost_at(costs, event));
  }
}

// The profile's stacks are distinct by call site; the flame graph's are distinct by function only.
class StackTree {
 public:
  explicit StackTree(const Variant& variant) : variant_(variant), inclusive_(variant.profile.events.size()) {}

  void add(profile::StackId stack, profile::CostSpan costs) {
    std::uint32_t node = 0;
    add_to_row(inclusive_, node, costs);
    for (const profile::NodeId frame : profile::stack_nodes(variant_.profile, variant_.graph, stack)) {
      node = child_of(node, variant_.numbers[frame]);
      add_to_row(inclusive_, node, costs);
    }
  }

  Json json() const {
    Json json;
    json.begin_object()
        .field("parents", parents_)
        .field("functions", functions_)
        .field("inclusive", inclusive_);
    return json.end_object();
  }

 private:
  std::uint32_t child_of(std::uint32_t parent, PageFunction function) {
    const auto [entry, is_new] = children_.emplace(std::uint64_t{parent} << 32 | function, parents_.size());
    if (is_new) {
      parents_.push_back(parent);
      functions_.push_back(function);
    }
    return entry->second;
  }

  const Variant& variant_;
  std::unordered_map<std::uint64_t, std::uint32_t> children_;
  std::vector<std::uint32_t> parents_{0};
  std::vector<PageFunction> functions_{0};
  Columns inclusive_;
};

}  // namespace

Json costs_json(const Variant& variant) {
  const std::vector<PageFunction>& numbers = variant.numbers;
  const std::size_t count = numbers.empty() ? 0 : 1 + *std::max_element(numbers.begin(), numbers.end());
  Columns self(variant.profile.events.size(), profile::Costs(count));
  Columns inclusive = self;
  profile::Costs calls(count);
  std::vector<std::uint32_t> cycles(count);
  std::vector<PageFunction> bounded;
  for (profile::NodeId id = 0; id < numbers.size(); ++id) {
    const profile::Node& node = variant.graph.nodes[id];
    add_to_row(self, numbers[id], node.self);
    add_to_row(inclusive, numbers[id], node.inclusive);
    calls[numbers[id]] = profile::saturating_sum(calls[numbers[id]], node.calls);
    if (node.cycle != profile::kNone) cycles[numbers[id]] = node.cycle + 1;
    if (node.inclusive_is_bound) bounded.push_back(numbers[id]);
  }
  Json json;
  json.begin_object().field("self", self).field("inclusive", inclusive).field("calls", calls);
  return json.field("cycles", cycles).field("bounded", bounded).end_object();
}

Json edges_json(const Variant& variant) {
  std::vector<PageFunction> callers;
  std::vector<PageFunction> callees;
  profile::Costs calls;
  Columns costs(variant.profile.events.size());
  // By caller, which deflates best.
  for (const profile::Node& node : variant.graph.nodes) {
    for (const std::uint32_t id : node.callees) {
      const profile::Edge& edge = variant.graph.edges[id];
      add_to_row(costs, calls.size(), edge.inclusive);
      callers.push_back(variant.numbers[edge.caller]);
      callees.push_back(variant.numbers[edge.callee]);
      calls.push_back(edge.calls);
    }
  }
  Json json;
  json.begin_object().field("callers", callers).field("callees", callees).field("calls", calls);
  return json.field("costs", costs).end_object();
}

Json stacks_json(const Variant& variant) {
  StackTree tree(variant);
  for (std::size_t i = 0; i < variant.profile.parts.size(); ++i) {
    if (!variant.graph.view.includes(i)) continue;
    const profile::Part& part = variant.profile.parts[i];
    for (const profile::Sample& sample : part.samples) tree.add(sample.stack, part.pool[sample.costs]);
  }
  return tree.json();
}

}  // namespace mylna::html
