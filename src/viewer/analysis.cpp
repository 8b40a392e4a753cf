#include "viewer/analysis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {

using profile::CodeCost;
using profile::Cost;
using profile::cost_at;
using profile::CostSpan;
using profile::NodeId;

namespace {

constexpr double kDefaultThreshold = 99;
constexpr std::size_t kDefaultRowLimit = 50;

std::string thread_label(const profile::Part& part, bool several_processes) {
  std::string label;
  if (several_processes || part.thread == 0)
    label = part.pid != 0 ? fmt::format("process {}", part.pid) : "process";
  if (part.thread != 0) label += fmt::format("{}thread {}", label.empty() ? "" : ", ", part.thread);
  const std::string& name = part.thread == 0 ? part.command : part.thread_name;
  return name.empty() ? label : fmt::format("{} ({})", label, printable(name));
}

bool is_picked(const profile::Part& part, const Settings& settings) {
  return settings.threads.empty() ||
         std::any_of(settings.threads.begin(), settings.threads.end(), [&](const std::string& wanted) {
           return wanted == std::to_string(part.thread != 0 ? part.thread : part.pid) ||
                  (!part.thread_name.empty() && wildcard_match(wanted, part.thread_name));
         });
}

// Their lines are on every stack, and nobody can remove them.
bool starts_program_or_thread(const profile::Node& node) {
  return node.name.starts_with("__libc_start_") || node.name == "start_thread" || node.name == "clone3" ||
         node.name == "clone";
}

}  // namespace

std::vector<ThreadParts> select_threads(const profile::Profile& profile, const Settings& settings) {
  const bool several_processes =
      std::any_of(profile.parts.begin(), profile.parts.end(),
                  [&](const profile::Part& part) { return part.pid != profile.parts[0].pid; });
  std::map<std::pair<std::int64_t, std::int64_t>, std::pair<Cost, ThreadParts>> by_id;
  for (std::size_t i = 0; i < profile.parts.size(); ++i) {
    const profile::Part& part = profile.parts[i];
    if (!is_picked(part, settings)) continue;
    auto& [total, thread] = by_id[{part.pid, part.thread}];
    total = profile::saturating_sum(total, cost_at(part.totals, profile.default_event));
    thread.label = thread_label(part, several_processes);
    thread.parts.push_back(i);
  }
  if (by_id.empty() && !settings.threads.empty()) {
    throw Error(fmt::format("--thread={}: the profile has no such thread{}", settings.threads.front(),
                            profile.sampled() ? "" : " (was it made with --separate-threads=yes?)"));
  }
  std::multimap<Cost, ThreadParts, std::greater<>> by_cost;
  for (auto& entry : by_id) by_cost.insert(std::move(entry.second));
  std::vector<ThreadParts> threads;
  for (auto& entry : by_cost) threads.push_back(std::move(entry.second));
  return threads;
}

profile::View make_view(const profile::Profile& profile, const Settings& settings,
                        std::span<const ThreadParts> threads) {
  profile::View view{settings.fold_inlined, !settings.unfold_loader, std::vector<bool>(profile.parts.size())};
  for (const ThreadParts& thread : threads) {
    for (const std::size_t part : thread.parts) view.parts[part] = true;
  }
  return view;
}

std::size_t event_named(const profile::Profile& profile, std::string_view name) {
  if (const std::size_t exact = profile.find_event(name); exact != profile::kNone) return exact;
  std::vector<std::size_t> matches;
  std::string known;
  for (std::size_t event = 0; event < profile.events.size(); ++event) {
    if (equal_ignoring_case(name, profile.events[event].name)) matches.push_back(event);
    known += " " + printable(profile.events[event].name);
  }
  if (matches.size() != 1) throw Error(fmt::format("the profile has no event '{}'; it has:{}", name, known));
  return matches.front();
}

Analysis::Analysis(const profile::Profile& profile, const Settings& settings)
    : Analysis(profile, settings, make_view(profile, settings, select_threads(profile, settings))) {}

Analysis::Analysis(const profile::Profile& profile, const Settings& settings, const profile::View& view)
    : profile_(profile), settings_(settings) {
  for (const std::string& name : settings.show) shown_events_.push_back(event_named(profile, name));
  for (const SortKey& key : settings.sort) sort_events_.push_back(event_named(profile, key.event));
  if (sort_events_.empty())
    sort_events_ = shown_events_.empty() ? std::vector{profile.default_event} : shown_events_;
  if (shown_events_.empty()) {
    shown_events_.resize(profile.events.size());
    std::iota(shown_events_.begin(), shown_events_.end(), 0);
  }
  graph_ = profile::build_call_graph(profile, view);
}

double Analysis::share(CostSpan costs) const { return ratio(main_cost(costs), main_cost(graph_.totals)); }

bool Analysis::costs_more(CostSpan a, CostSpan b) const {
  for (const std::size_t event : sort_events_) {
    if (cost_at(a, event) != cost_at(b, event)) return cost_at(a, event) > cost_at(b, event);
  }
  return false;
}

std::size_t Analysis::sample_count_event() const {
  return profile_.sampled() ? profile_.find_event("samples") : profile::kNone;
}

std::size_t Analysis::row_limit() const {
  return settings_.top.value_or(settings_.threshold ? SIZE_MAX : kDefaultRowLimit);
}

std::vector<NodeId> Analysis::ranked_nodes(bool inclusive) const {
  std::vector<NodeId> ids(graph_.nodes.size());
  std::iota(ids.begin(), ids.end(), 0);
  const auto costs = [&](NodeId id) -> CostSpan { return inclusive ? node(id).inclusive : node(id).self; };
  std::stable_sort(ids.begin(), ids.end(), [&](NodeId a, NodeId b) {
    return costs_more(costs(a), costs(b)) || (!costs_more(costs(b), costs(a)) && node(a).name < node(b).name);
  });
  return ids;
}

std::vector<NodeId> Analysis::hot_nodes(bool inclusive) const {
  std::vector<std::pair<std::size_t, double>> thresholds;
  for (std::size_t i = 0; i < settings_.sort.size(); ++i) {
    if (const auto threshold = settings_.sort[i].threshold)
      thresholds.emplace_back(sort_events_[i], *threshold);
  }
  if (thresholds.empty())
    thresholds.emplace_back(main_event(), settings_.threshold.value_or(kDefaultThreshold));

  std::vector<NodeId> hot;
  profile::Costs covered;
  for (const NodeId id : ranked_nodes(inclusive)) {
    const bool wanted = std::any_of(thresholds.begin(), thresholds.end(), [&](const auto& entry) {
      const auto [event, percent] = entry;
      const Cost total = graph_.totals[event];
      return percent >= 100 ||
             (inclusive ? 100 * ratio(node(id).inclusive[event], total) >= 100 - percent
                        : total != 0 && 100 * ratio(cost_at(covered, event), total) < percent);
    });
    if (!wanted || hot.size() == row_limit()) break;
    hot.push_back(id);
    profile::add_costs(covered, node(id).self);
  }
  return hot;
}

std::vector<CodeCost> Analysis::hot_lines(bool inclusive, std::size_t count) const {
  const auto costs = [&](const auto& item) -> CostSpan { return inclusive ? item.inclusive : item.self; };
  const std::vector<NodeId> ranked = ranked_nodes(inclusive);
  // No line costs more than its function, so most functions of a large profile need no look.
  for (std::size_t searched = 256;; searched *= 16) {
    std::vector<bool> wanted(ranked.size());
    for (std::size_t i = 0; i < std::min(searched, ranked.size()); ++i) {
      wanted[ranked[i]] =
          ranked[i] != graph_.loader && !(inclusive && starts_program_or_thread(node(ranked[i])));
    }
    std::vector<CodeCost> lines = profile::costs_by_line(profile_, graph_, wanted);
    std::erase_if(
        lines, [&](const CodeCost& line) { return line.position.line == 0 || main_cost(costs(line)) <= 0; });
    std::stable_sort(lines.begin(), lines.end(),
                     [&](const CodeCost& a, const CodeCost& b) { return costs_more(costs(a), costs(b)); });
    if (lines.size() > count) lines.resize(count);
    const Cost lowest = lines.size() == count && count > 0 ? main_cost(costs(lines.back())) : 0;
    if (searched >= ranked.size() || main_cost(costs(node(ranked[searched]))) <= lowest) return lines;
  }
}

std::string Analysis::function_label(NodeId id) const {
  const profile::Node& function = node(id);
  std::string label = settings_.full_names ? printable(function.name) : short_name(function.name);
  if (function.inlined) label += " (inlined)";
  if (function.cycle != profile::kNone) return label + fmt::format(" <cycle {}>", function.cycle + 1);
  return function.recursive ? label + " <recursive>" : label;
}

std::string Analysis::path_label(std::string_view path) const {
  return printable(settings_.full_names ? path : profile::base_name(path));
}

std::string Analysis::line_label(profile::Position position) const {
  return fmt::format("{}:{}", path_label(profile_.files[position.file]), position.line);
}

StackShare stack_share(double share, Cost sample_count) {
  constexpr double kZ = 1.96;
  const auto n = static_cast<double>(sample_count);
  if (n <= 0 || share < 0 || share > 1) return {share, 0, 1};
  const double scale = 1 + kZ * kZ / n;
  const double centre = (share + kZ * kZ / (2 * n)) / scale;
  const double radius = kZ * std::sqrt(share * (1 - share) / n + kZ * kZ / (4 * n * n)) / scale;
  return {share, std::max(centre - radius, 0.0), std::min(centre + radius, 1.0)};
}

}  // namespace mylna::viewer
