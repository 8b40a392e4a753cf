#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "profile/writers.h"
#include "viewer/export/exports.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

std::string dot_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') quoted += '\\';
    quoted += c == '&' ? "&amp;" : std::string(1, c == '\n' ? 'n' : c);
  }
  return quoted + '"';
}

}  // namespace

std::string dot_export(const Analysis& analysis) {
  std::string text =
      "digraph profile {\n  node [shape=box, fontname=\"sans-serif\"];\n  edge [fontname=\"sans-serif\"];\n";
  std::vector<bool> drawn(analysis.graph().nodes.size());
  for (const profile::NodeId id : analysis.hot_nodes(true)) {
    const profile::Node& node = analysis.node(id);
    drawn[id] = true;
    const std::string label = fmt::format(
        "{}\n{} (self {}){}", analysis.function_label(id), percent_text(analysis.share(node.inclusive)),
        percent_text(analysis.share(node.self)), node.calls == 0 ? "" : "\n" + counted(node.calls, "call"));
    text += fmt::format("  n{} [label={}, style=\"filled{}\", fillcolor=\"0.04 {:.2f} 1\"];\n", id,
                        dot_string(label), node.inlined ? ",dashed" : "",
                        0.8 * std::clamp(analysis.share(node.self), 0.0, 1.0));
  }
  for (const profile::Edge& edge : analysis.graph().edges) {
    if (!drawn[edge.caller] || !drawn[edge.callee]) continue;
    const double share = analysis.share(edge.inclusive);
    text += fmt::format(
        "  n{} -> n{} [label={}, penwidth={:.1f}];\n", edge.caller, edge.callee,
        dot_string(percent_text(share) + (edge.calls == 0 ? "" : "\n" + counted(edge.calls, "call"))),
        1 + 4 * std::clamp(share, 0.0, 1.0));
  }
  return text + "}\n";
}

std::string folded_export(const Analysis& analysis) {
  const profile::Profile& profile = analysis.profile();
  if (!profile.sampled())
    throw Error("--folded needs samples: a Callgrind file holds calls, but no whole stacks");
  const bool event_chosen = !analysis.settings().show.empty() || !analysis.settings().sort.empty();
  const std::size_t event = event_chosen || analysis.sample_count_event() == profile::kNone
                                ? analysis.main_event()
                                : analysis.sample_count_event();
  std::map<std::string, profile::Cost> stacks;
  for (const profile::StackCost& stack : profile::costs_by_stack(profile, analysis.graph().view)) {
    std::string line;
    for (const profile::NodeId id : profile::stack_nodes(profile, analysis.graph(), stack.stack)) {
      const profile::Node& node = analysis.node(id);
      std::string name = printable(node.name);
      if (node.name == profile::kUnknownName && node.object != 0)
        name = "[" + analysis.path_label(profile.objects[node.object]) + "]";
      std::replace(name.begin(), name.end(), ';', ':');
      line += (line.empty() ? "" : ";") + name;
    }
    profile::Cost& sum = stacks[line];
    sum = profile::saturating_sum(sum, stack.costs[event]);
  }
  std::string text;
  for (const auto& [line, cost] : stacks) {
    if (cost != 0) text += fmt::format("{} {}\n", line, cost);
  }
  return text;
}

std::string callgrind_export(const Analysis& analysis) {
  const profile::Profile& profile = analysis.profile();
  const profile::View& view = analysis.graph().view;
  const auto owner = [&](profile::FunctionId id) {
    return view.fold_inlined ? profile.real_function(id) : id;
  };
  profile::Part sum{.summary = analysis.graph().totals};
  for (const std::string& note : profile.notes) sum.descriptions.push_back("Note: " + note);
  for (std::size_t i = 0; i < profile.parts.size(); ++i) {
    if (!view.includes(i)) continue;
    const profile::Part& part = profile.parts[i];
    if (sum.command.empty()) sum.command = part.command;
    if (profile.parts.size() == 1)
      sum.descriptions.insert(sum.descriptions.end(), part.descriptions.begin(), part.descriptions.end());
    for (const profile::SelfCost& cost : part.self_costs)
      sum.add_self_cost(owner(cost.function), cost.position, part.pool[cost.costs]);
    for (profile::Call call : part.calls) {
      if (owner(call.callee) != call.callee) continue;
      call.caller = owner(call.caller);
      call.costs = sum.pool.add(part.pool[call.costs]);
      sum.calls.push_back(call);
    }
    for (profile::Jump jump : part.jumps) {
      jump.function = owner(jump.function);
      sum.jumps.push_back(jump);
    }
  }
  // A sample's address is an offset in a file, which the format has no way to say.
  return profile::callgrind_text(profile, sum, {.dump_instr = profile.has_addresses && !profile.sampled()},
                                 true);
}

}  // namespace mylna::viewer
