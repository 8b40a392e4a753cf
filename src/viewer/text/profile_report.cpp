#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "profile/ending.h"
#include "viewer/text/cost_columns.h"
#include "viewer/text/reports.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

using profile::CodeCost;
using profile::NodeId;

constexpr std::size_t kDefaultHotLines = 20;
constexpr std::size_t kMostThreadRows = 20;

template <class Integer>
profile::Cost as_count(Integer count) {
  return static_cast<profile::Cost>(count);
}

std::string header_line(std::string_view key, std::string_view value) {
  return fmt::format("{:<9}{}\n", key, printable(value));
}

class FunctionTable {
 public:
  explicit FunctionTable(const Analysis& analysis) : analysis_(analysis), settings_(analysis.settings()) {
    add_cost_columns(table_, analysis);
    table_.add_number_column(settings_.inclusive ? "self" : "inclusive");
    table_.add_number_column("calls");
    for (const char* title : {"", "function", "file", "object"}) table_.add_text_column(title);
  }

  std::string text() {
    const std::vector<NodeId> hot = analysis_.hot_nodes(settings_.inclusive);
    for (const NodeId id : hot) {
      if (settings_.tree != Tree::kNone) table_.add_line("");
      if (settings_.tree == Tree::kCaller || settings_.tree == Tree::kBoth)
        add_edges(analysis_.node(id).callers, true);
      add_function(id);
      if (settings_.tree == Tree::kCalling || settings_.tree == Tree::kBoth)
        add_edges(analysis_.node(id).callees, false);
    }
    std::string text =
        heading(settings_.inclusive ? "Functions by inclusive cost" : "Functions by self cost") +
        table_.text();
    if (const std::size_t rest = analysis_.graph().nodes.size() - hot.size(); rest > 0) {
      text += fmt::format("({} more; {})\n", with_commas(as_count(rest)), settings_.how_to_list_more());
    }
    if (has_bound_)
      text += "(<= marks an upper bound: the file does not tell the levels of this recursion apart)\n";
    return text;
  }

 private:
  void add_row(Cells costs, std::string other_share, profile::Cost calls, const char* mark, NodeId id) {
    const profile::Node& node = analysis_.node(id);
    const profile::Profile& profile = analysis_.profile();
    table_.add_row(std::move(costs) +
                   Cells{std::move(other_share), calls == 0 ? "" : with_commas(calls), mark,
                         analysis_.function_label(id),
                         node.file == 0 ? "" : analysis_.path_label(profile.files[node.file]),
                         node.object == 0 ? "" : analysis_.path_label(profile.objects[node.object])});
  }

  void add_function(NodeId id) {
    const profile::Node& node = analysis_.node(id);
    Cells costs = cost_cells(analysis_, settings_.inclusive ? node.inclusive : node.self);
    // Cachegrind's files have no calls, so the two costs are one.
    std::string other_share =
        analysis_.graph().edges.empty() || !settings_.show_percentages
            ? ""
            : percent_text(analysis_.share(settings_.inclusive ? node.self : node.inclusive));
    std::string& inclusive = settings_.inclusive ? costs.front() : other_share;
    if (node.inclusive_is_bound && !inclusive.empty()) {
      inclusive.insert(0, "<=");
      has_bound_ = true;
    }
    add_row(std::move(costs), std::move(other_share), node.calls, settings_.tree == Tree::kNone ? "" : "*",
            id);
  }

  void add_edges(std::vector<std::uint32_t> ids, bool callers) {
    const std::vector<profile::Edge>& edges = analysis_.graph().edges;
    std::stable_sort(ids.begin(), ids.end(), [&](std::uint32_t a, std::uint32_t b) {
      return analysis_.costs_more(edges[a].inclusive, edges[b].inclusive);
    });
    for (const std::uint32_t id : ids) {
      const profile::Edge& edge = edges[id];
      add_row(cost_cells(analysis_, edge.inclusive), "", edge.calls, callers ? "<" : ">",
              callers ? edge.caller : edge.callee);
    }
  }

  const Analysis& analysis_;
  const Settings& settings_;
  Table table_;
  bool has_bound_ = false;
};

// Those that a listed function belongs to.
std::string cycles_text(const Analysis& analysis) {
  constexpr std::size_t kMostMembers = 6;
  std::set<std::uint32_t> listed;
  for (const NodeId id : analysis.hot_nodes(analysis.settings().inclusive))
    listed.insert(analysis.node(id).cycle);
  listed.erase(profile::kNone);
  if (listed.empty()) return "";

  Table table;
  add_cost_columns(table, analysis);
  table.add_text_column("cycle");
  table.add_text_column("members");
  for (const std::uint32_t index : listed) {
    const profile::Cycle& cycle = analysis.graph().cycles[index];
    std::vector<NodeId> members = cycle.members;
    std::stable_sort(members.begin(), members.end(), [&](NodeId a, NodeId b) {
      return analysis.costs_more(analysis.node(a).self, analysis.node(b).self);
    });
    std::string names;
    for (std::size_t i = 0; i < std::min(members.size(), kMostMembers); ++i) {
      names += (i == 0 ? "" : ", ") + short_name(analysis.node(members[i]).name);
    }
    if (members.size() > kMostMembers) names += fmt::format(" and {} more", members.size() - kMostMembers);
    table.add_row(cost_cells(analysis, cycle.inclusive) + Cells{fmt::format("<cycle {}>", index + 1), names});
  }
  return heading("Cycles of recursion, by inclusive cost") + table.text();
}

std::string hot_lines_text(const Analysis& analysis, SourceFiles& sources, bool by_stack) {
  const std::vector<CodeCost> lines =
      analysis.hot_lines(by_stack, analysis.settings().top.value_or(kDefaultHotLines));
  if (lines.empty()) return "";
  Table table;
  add_cost_columns(table, analysis);
  add_stack_columns(table);
  for (const char* title : {"line", "function", "source"}) table.add_text_column(title);
  for (const CodeCost& line : lines) {
    const profile::CostSpan self = by_stack ? profile::CostSpan() : line.self;
    table.add_row(
        cost_cells(analysis, self) + stack_cells(analysis, line.inclusive) +
        Cells{analysis.line_label(line.position), analysis.function_label(line.node),
              printable(sources.line(analysis.profile().files[line.position.file], line.position.line))});
  }
  return heading(by_stack ? "Lines by their share of the stacks, call sites included" : "Hot lines") +
         table.text();
}

std::string threads_text(const Analysis& whole, std::span<const ThreadParts> threads) {
  Table table;
  add_cost_columns(table, whole);
  for (const char* title : {"thread", "hottest function", "hottest line"}) table.add_text_column(title);
  const std::size_t rows = std::min(threads.size(), whole.settings().top.value_or(kMostThreadRows));
  for (const ThreadParts& thread : threads.first(rows)) {
    const Analysis own(whole.profile(), whole.settings(),
                       make_view(whole.profile(), whole.settings(), {&thread, 1}));
    const std::vector<NodeId> functions = own.ranked_nodes(false);
    const std::vector<CodeCost> lines = own.hot_lines(false, 1);
    table.add_row(cost_cells(whole, own.graph().totals) +
                  Cells{thread.label, functions.empty() ? "" : own.function_label(functions.front()),
                        lines.empty() ? "" : own.line_label(lines.front().position)});
  }
  return heading("Threads and processes") + table.text() +
         fmt::format("({}--separate-threads reports on each)\n",
                     rows < threads.size() ? fmt::format("{} more; ", threads.size() - rows) : "");
}

std::string report_body(const Analysis& analysis, SourceFiles& sources) {
  if (analysis.graph().nodes.empty()) return "\nThe profile holds no costs.\n";
  std::string text =
      FunctionTable(analysis).text() + cycles_text(analysis) + hot_lines_text(analysis, sources, false);
  if (analysis.profile().sampled()) text += hot_lines_text(analysis, sources, true);
  return text + annotated_sources(analysis, sources) + annotated_instructions(analysis, sources);
}

std::string totals_text(const Analysis& analysis, profile::CostSpan totals) {
  std::string text;
  for (const std::size_t index : analysis.shown_events()) {
    const profile::Event& event = analysis.profile().events[index];
    text += fmt::format("{}{} {}", text.empty() ? "" : "; ",
                        cost_text(event, profile::cost_at(totals, index)), event.name);
  }
  return text;
}

}  // namespace

std::string profile_header(const Analysis& analysis) {
  constexpr std::size_t kMostCommands = 5;
  const profile::Profile& profile = analysis.profile();
  std::string text;
  std::set<std::string_view> commands;
  std::set<std::string_view> remarks;
  profile::Costs in_functions(profile.events.size());
  for (std::size_t i = 0; i < profile.parts.size(); ++i) {
    if (!analysis.graph().view.includes(i)) continue;
    const profile::Part& part = profile.parts[i];
    profile::add_costs(in_functions, part.totals);
    if (!part.command.empty() && commands.insert(part.command).second && commands.size() <= kMostCommands) {
      text += header_line("Command:", part.command);
    }
    for (const std::string& line : part.descriptions) {
      if (line.find(" cache: ") != std::string::npos || profile::find_ending(line)) remarks.insert(line);
    }
  }
  if (commands.size() > kMostCommands)
    text += header_line("", fmt::format("and {} more", commands.size() - kMostCommands));
  text += header_line("Total:", totals_text(analysis, analysis.graph().stated_totals));
  if (analysis.graph().stated_totals != analysis.graph().totals) {
    text += header_line(
        "", "the functions hold more, and shares are of: " + totals_text(analysis, analysis.graph().totals));
  } else if (in_functions != analysis.graph().totals) {
    text += header_line("", "of which in functions: " + totals_text(analysis, in_functions));
  }
  for (const std::string_view remark : remarks) text += printable(remark) + '\n';
  for (const std::string& note : profile.notes) text += printable(note) + '\n';
  return text;
}

std::string profile_report(const profile::Profile& profile, const Settings& settings) {
  SourceFiles sources(settings.include_folders);
  const std::vector<ThreadParts> threads = select_threads(profile, settings);
  const Analysis whole(profile, settings, make_view(profile, settings, threads));
  std::string text = profile_header(whole);
  if (!settings.separate_threads) {
    return text + report_body(whole, sources) + (threads.size() > 1 ? threads_text(whole, threads) : "");
  }
  for (const ThreadParts& thread : threads) {
    const Analysis own(profile, settings, make_view(profile, settings, {&thread, 1}));
    text += fmt::format("\n==== {}: {} ({} of the total)\n", thread.label,
                        printable(totals_text(own, own.graph().totals)),
                        percent_text(whole.share(own.graph().totals)));
    text += report_body(own, sources);
  }
  return text;
}

}  // namespace mylna::viewer
