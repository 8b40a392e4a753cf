#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "profile/diff.h"
#include "viewer/text/reports.h"
#include "viewer/text/table.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

using profile::Cost;
using profile::kNone;
using profile::NodeId;

// --show and --sort name the events of one of the two profiles, and threads have other ids in each run.
Settings settings_for(const profile::Profile& profile, Settings settings, bool fold_inlined) {
  std::erase_if(settings.show, [&](const std::string& name) { return profile.find_event(name) == kNone; });
  std::erase_if(settings.sort, [&](const SortKey& key) { return profile.find_event(key.event) == kNone; });
  if (profile.sampled()) {
    settings.show.clear();
    settings.sort.clear();
  }
  settings.fold_inlined |= fold_inlined;
  return settings;
}

bool names_inlined_functions(const profile::Profile& profile) {
  return std::any_of(profile.functions().begin(), profile.functions().end(),
                     [](const profile::Function& function) { return function.inlined(); });
}

class TimeAndCounts {
 public:
  TimeAndCounts(const Analysis& time, const Analysis& counts)
      : time_(time),
        counts_(counts),
        counted_(time.graph().nodes.size(), kNone),
        timed_(counts.graph().nodes.size(), kNone) {
    for (const profile::NodePair pair :
         profile::match_nodes(time.profile(), time.graph(), counts.profile(), counts.graph())) {
      if (pair.first == kNone || pair.second == kNone) continue;
      counted_[pair.first] = pair.second;
      timed_[pair.second] = pair.first;
    }
    for (const profile::Edge& edge : counts.graph().edges)
      edge_calls_[{timed_[edge.caller], timed_[edge.callee]}] = edge.calls;
  }

  // The hottest by time, then those that only their counts make hot.
  std::string functions_text() const {
    const bool inclusive = time_.settings().inclusive;
    std::vector<profile::NodePair> rows;
    std::vector<bool> listed(timed_.size());
    for (const NodeId id : time_.hot_nodes(inclusive)) {
      rows.push_back({id, counted_[id]});
      if (counted_[id] != kNone) listed[counted_[id]] = true;
    }
    for (const NodeId id : counts_.hot_nodes(inclusive)) {
      if (!listed[id]) rows.push_back({timed_[id], id});
    }
    const auto costs = [&](const Analysis& analysis, NodeId id) -> profile::CostSpan {
      return id == kNone ? profile::CostSpan()
             : inclusive ? analysis.node(id).inclusive
                         : analysis.node(id).self;
    };
    Table table = side_by_side_table();
    table.add_number_column("calls");
    table.add_text_column("function");
    for (const auto [timed, counted] : rows) {
      table.add_row(side_by_side(costs(time_, timed), costs(counts_, counted)) +
                    Cells{counted == kNone ? "" : with_commas(counts_.node(counted).calls),
                          timed == kNone ? counts_.function_label(counted) : time_.function_label(timed)});
    }
    return heading(inclusive ? "Functions: inclusive time beside counts"
                             : "Functions: self time beside counts") +
           table.text();
  }

  std::string lines_text(SourceFiles& sources) const {
    struct Line {
      profile::Costs time;
      profile::Costs counts;
      Cost calls = 0;
      std::string_view path;
    };
    // The two runs may spell a file's folder differently.
    std::map<std::pair<std::string_view, std::uint32_t>, Line> lines;
    for (const Analysis* analysis : {&time_, &counts_}) {
      for (const profile::CodeCost& code : profile::costs_by_line(analysis->profile(), analysis->graph())) {
        if (code.position.line == 0 || code.node == analysis->graph().loader) continue;
        const std::string_view path = analysis->profile().files[code.position.file];
        Line& line = lines[{profile::base_name(path), code.position.line}];
        profile::add_costs(analysis == &time_ ? line.time : line.counts, code.self);
        for (const profile::SiteCall& call : code.calls)
          line.calls = profile::saturating_sum(line.calls, call.calls);
        line.path = path;
      }
    }
    std::multimap<double, const decltype(lines)::value_type*, std::greater<>> ranked;
    for (const auto& entry : lines)
      ranked.emplace(std::max(time_.share(entry.second.time), counts_.share(entry.second.counts)), &entry);

    constexpr std::size_t kDefaultRows = 20;
    Table table = side_by_side_table();
    table.add_number_column("calls");
    table.add_text_column("line");
    table.add_text_column("source");
    std::size_t rows_left = time_.settings().top.value_or(kDefaultRows);
    for (const auto& [share, entry] : ranked) {
      if (rows_left-- == 0 || share <= 0) break;
      const auto& [key, line] = *entry;
      table.add_row(side_by_side(line.time, line.counts) +
                    Cells{line.calls == 0 ? "" : with_commas(line.calls),
                          fmt::format("{}:{}", time_.path_label(line.path), key.second),
                          printable(sources.line(line.path, key.second))});
    }
    return lines.empty() ? "" : heading("Lines: self time beside counts") + table.text();
  }

  std::string flat_profile_text() const {
    Table table;
    for (const char* title :
         {"% time", "cumulative seconds", "self seconds", "calls", "self time/call", "total time/call"}) {
      table.add_number_column(title);
    }
    table.add_text_column("name");
    profile::Costs cumulative;
    for (const NodeId id : time_.hot_nodes(false)) {
      const profile::Node& node = time_.node(id);
      profile::add_costs(cumulative, node.self);
      const Cost calls = calls_of(id);
      const auto per_call = [&](profile::CostSpan costs) {
        return calls == 0 ? "" : time_text(ratio(time_.main_cost(costs), calls));
      };
      table.add_row({fmt::format("{:.2f}", 100 * time_.share(node.self)),
                     seconds(time_.main_cost(cumulative)), seconds(time_.main_cost(node.self)),
                     calls == 0 ? "" : with_commas(calls), per_call(node.self), per_call(node.inclusive),
                     time_.function_label(id)});
    }
    return heading("Flat profile") + table.text();
  }

  std::string call_graph_text() const {
    const std::vector<NodeId> listed = time_.hot_nodes(true);
    std::map<NodeId, std::string> indices;
    for (const NodeId id : listed) indices.emplace(id, fmt::format("[{}]", indices.size() + 1));
    const auto name = [&](NodeId id) {
      return time_.function_label(id) + (indices.contains(id) ? " " + indices.at(id) : "");
    };

    Table table;
    table.add_text_column("index");
    for (const char* title : {"% time", "self", "children", "total", "called"})
      table.add_number_column(title);
    table.add_text_column("name");
    const auto add_edges = [&](std::vector<std::uint32_t> ids, bool callers) {
      const std::vector<profile::Edge>& edges = time_.graph().edges;
      std::stable_sort(ids.begin(), ids.end(), [&](std::uint32_t a, std::uint32_t b) {
        return time_.costs_more(edges[callers ? b : a].inclusive, edges[callers ? a : b].inclusive);
      });
      for (const std::uint32_t id : ids) {
        const profile::Edge& edge = edges[id];
        const auto calls = edge_calls_.find({edge.caller, edge.callee});
        table.add_row({"", "", "", "", seconds(time_.main_cost(edge.inclusive)),
                       calls == edge_calls_.end()
                           ? ""
                           : with_commas(calls->second) + "/" + with_commas(calls_of(edge.callee)),
                       "    " + name(callers ? edge.caller : edge.callee)});
      }
    };
    for (const NodeId id : listed) {
      const profile::Node& node = time_.node(id);
      const Cost self = time_.main_cost(node.self);
      const Cost total = time_.main_cost(node.inclusive);
      add_edges(node.callers, true);
      table.add_row({indices.at(id), fmt::format("{:.1f}", 100 * time_.share(node.inclusive)), seconds(self),
                     seconds(profile::saturating_sum(total, -self)), seconds(total),
                     calls_of(id) == 0 ? "" : with_commas(calls_of(id)), name(id)});
      add_edges(node.callees, false);
      table.add_line(std::string(47, '-'));
    }
    return heading("Call graph, in seconds: callers above each function, callees below") + table.text();
  }

 private:
  static std::string seconds(Cost nanoseconds) {
    return fmt::format("{:.3f}", static_cast<double>(nanoseconds) / 1e9);
  }
  Cost calls_of(NodeId timed) const {
    return counted_[timed] == kNone ? 0 : counts_.node(counted_[timed]).calls;
  }

  Table side_by_side_table() const {
    Table table;
    const std::string event = printable(counts_.profile().events[counts_.main_event()].name);
    for (const std::string& title : Cells{"time", "%", event, "%", "time/" + event})
      table.add_number_column(title);
    return table;
  }

  Cells side_by_side(profile::CostSpan time, profile::CostSpan counts) const {
    const Cost nanoseconds = time_.main_cost(time);
    const Cost count = counts_.main_cost(counts);
    return {cost_text(time_.profile().events[time_.main_event()], nanoseconds),
            percent_text(time_.share(time)), counts.empty() ? "" : with_commas(count),
            counts.empty() ? "" : percent_text(counts_.share(counts)),
            count == 0 || nanoseconds == 0 ? "" : time_text(ratio(nanoseconds, count))};
  }

  const Analysis& time_;
  const Analysis& counts_;
  std::vector<NodeId> counted_;                           // by the samples' node
  std::vector<NodeId> timed_;                             // by the counts' node
  std::map<std::pair<NodeId, NodeId>, Cost> edge_calls_;  // by the samples' nodes
};

}  // namespace

std::string time_and_counts_report(const profile::Profile& samples, const profile::Profile& counts,
                                   const Settings& settings) {
  if (samples.events[samples.default_event].unit != "nanoseconds") {
    throw Error("the samples do not measure time, so they cannot be set beside counts");
  }
  if (settings.separate_threads || !settings.threads.empty()) {
    throw Error("the threads of two runs cannot be matched: give the samples or the counts alone");
  }
  for (const SortKey& key : settings.sort) {
    if (samples.find_event(key.event) == kNone && counts.find_event(key.event) == kNone)
      event_named(counts, key.event);
  }
  // Valgrind's files have no inlined functions, and both sides must cut the code up in the same way.
  const bool fold_inlined = !names_inlined_functions(counts);
  const Settings time_settings = settings_for(samples, settings, fold_inlined);
  const Settings count_settings = settings_for(counts, settings, fold_inlined);
  const Analysis time(samples, time_settings);
  const Analysis counted(counts, count_settings);
  const TimeAndCounts report(time, counted);
  SourceFiles sources(settings.include_folders);
  return profile_header(time) + profile_header(counted) + report.functions_text() +
         report.lines_text(sources) + report.flat_profile_text() + report.call_graph_text() +
         annotated_sources(time, sources) + annotated_instructions(time, sources);
}

}  // namespace mylna::viewer
