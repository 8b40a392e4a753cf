#pragma once

// A profile as the settings want it seen: what every text report and export starts from.

#include <string>
#include <vector>

#include "profile/call_graph.h"
#include "profile/code_costs.h"
#include "viewer/settings.h"

namespace mylna::viewer {

// The parts of one thread, or of one process if its threads were not kept apart.
struct ThreadParts {
  std::string label;
  std::vector<std::size_t> parts;
};

// Those that --thread picks, or all; the costliest first. Throws Error if it picks none.
std::vector<ThreadParts> select_threads(const profile::Profile& profile, const Settings& settings);

profile::View make_view(const profile::Profile& profile, const Settings& settings,
                        std::span<const ThreadParts> threads);

// Ignores letter case where that is unambiguous. Throws Error, listing the profile's events.
std::size_t event_named(const profile::Profile& profile, std::string_view name);

class Analysis {
 public:
  Analysis(const profile::Profile& profile, const Settings& settings);
  Analysis(const profile::Profile& profile, const Settings& settings, const profile::View& view);

  const profile::Profile& profile() const { return profile_; }
  const Settings& settings() const { return settings_; }
  const profile::CallGraph& graph() const { return graph_; }
  const profile::Node& node(profile::NodeId id) const { return graph_.nodes[id]; }

  const std::vector<std::size_t>& shown_events() const { return shown_events_; }
  const std::vector<std::size_t>& sort_events() const { return sort_events_; }
  std::size_t main_event() const { return sort_events_.front(); }
  profile::Cost main_cost(profile::CostSpan costs) const { return profile::cost_at(costs, main_event()); }
  double share(profile::CostSpan costs) const;  // of the main event's total, from 0 to 1
  bool costs_more(profile::CostSpan a, profile::CostSpan b) const;

  // The event that counts samples, or kNone.
  std::size_t sample_count_event() const;

  std::size_t row_limit() const;
  // All functions, the costliest first.
  std::vector<profile::NodeId> ranked_nodes(bool inclusive) const;
  // Those that the threshold and the row limit admit.
  std::vector<profile::NodeId> hot_nodes(bool inclusive) const;
  // The costliest lines that have a number, up to `count`.
  std::vector<profile::CodeCost> hot_lines(bool inclusive, std::size_t count) const;

  // For people: shortened unless --full-names is given, and without control characters.
  std::string function_label(profile::NodeId id) const;
  std::string path_label(std::string_view path) const;
  std::string line_label(profile::Position position) const;

 private:
  const profile::Profile& profile_;
  const Settings& settings_;
  profile::CallGraph graph_;
  std::vector<std::size_t> shown_events_;
  std::vector<std::size_t> sort_events_;
};

// The share of the samples whose stack holds a line, and its 95% confidence interval (Wilson's).
struct StackShare {
  double share = 0;
  double low = 0;
  double high = 0;
};
StackShare stack_share(double share, profile::Cost sample_count);

}  // namespace mylna::viewer
