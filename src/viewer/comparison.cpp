#include "viewer/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/error.h"
#include "profile/diff.h"
#include "profile/ending.h"
#include "profile/heap_sites.h"
#include "viewer/analysis.h"
#include "viewer/heap_figures.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

// What the gate needs to know of one side.
struct RunState {
  bool is_empty;
  profile::Ending ending;
};

RunState state_of_run(const Analysis& analysis) {
  return {std::ranges::all_of(analysis.graph().totals, [](profile::Cost cost) { return cost == 0; }),
          profile::ending_of(analysis.profile())};
}

RunState state_of_run(const profile::HeapProfile& heap) {
  return {heap.peak()->total_bytes() == 0 && heap.stacks.empty(), profile::ending_of(heap)};
}

// A run that stopped early is cheap, and would pass.
std::vector<std::string> flaws_of(RunState before, RunState after, const Settings& settings) {
  std::vector<std::string> flaws;
  const std::string old_name = printable(settings.files[0]), new_name = printable(settings.files[1]);
  for (const auto& [state, name] : {std::pair{before, old_name}, {after, new_name}}) {
    if (state.is_empty) flaws.push_back(name + " is empty: its run measured nothing");
    if (state.ending.is_crash())
      flaws.push_back(fmt::format("the program of {} crashed with {}", name, state.ending.cause()));
  }
  if (flaws.empty() && before.ending != after.ending) {
    flaws.push_back(fmt::format("the program of {} ended with {}, but that of {} with {}", new_name,
                                after.ending.cause(), old_name, before.ending.cause()));
  }
  return flaws;
}

// The variance of a cost that stands for a Poisson count of samples.
double sampling_variance(const Analysis& analysis, profile::CostSpan costs, std::size_t event) {
  const std::size_t counter = analysis.sample_count_event();
  if (counter == profile::kNone) return 0;
  const profile::Cost cost = profile::cost_at(costs, event);
  return static_cast<double>(cost) * ratio(cost, profile::cost_at(costs, counter));
}

// Two runs differ in the luck of their samples, and in the speed of the machine, which no file shows.
profile::Cost uncertainty_of(Change change, double variance) {
  constexpr double kStandardErrors = 3, kDriftOfSpeed = 0.05, kLargest = 0x1p62;
  if (variance <= 0) return 0;
  const double drift = kDriftOfSpeed * static_cast<double>(change.before);
  return std::llround(
      std::min(std::sqrt(kStandardErrors * kStandardErrors * variance + drift * drift), kLargest));
}

Comparison compare_profiles(const profile::Profile& old_profile, const profile::Profile& new_profile,
                            const Settings& settings) {
  const Analysis before(old_profile, settings);
  const Analysis after(new_profile, settings);
  Comparison comparison{.item_kind = "function",
                        .flaws = flaws_of(state_of_run(before), state_of_run(after), settings)};
  std::vector<std::pair<std::size_t, std::size_t>> columns;  // the event in each profile
  const auto add_event = [&](std::size_t event) {
    const std::pair column(old_profile.find_event(new_profile.events[event].name), event);
    if (column.first == profile::kNone || std::count(columns.begin(), columns.end(), column) != 0) return;
    columns.push_back(column);
    comparison.events.push_back(new_profile.events[event]);
  };
  const auto changes = [&](profile::CostSpan old_costs, profile::CostSpan new_costs) {
    std::vector<Change> result;
    for (const auto& [old_event, new_event] : columns) {
      Change change{profile::cost_at(old_costs, old_event), profile::cost_at(new_costs, new_event)};
      change.uncertainty = uncertainty_of(change, sampling_variance(before, old_costs, old_event) +
                                                      sampling_variance(after, new_costs, new_event));
      result.push_back(change);
    }
    return result;
  };
  for (const std::size_t event : after.sort_events()) add_event(event);
  if (columns.empty()) {
    throw Error(fmt::format("{} lacks the event '{}', so the two cannot be compared", settings.files[0],
                            printable(new_profile.events[after.main_event()].name)));
  }
  comparison.gated_events = columns.size();
  for (const std::size_t event : after.shown_events()) add_event(event);
  comparison.totals = changes(before.graph().totals, after.graph().totals);

  const profile::Node absent;
  for (const auto [old_id, new_id] :
       profile::match_nodes(old_profile, before.graph(), new_profile, after.graph())) {
    const bool gone = new_id == profile::kNone;
    const profile::Node& old_node = old_id == profile::kNone ? absent : before.node(old_id);
    const profile::Node& new_node = gone ? absent : after.node(new_id);
    const profile::Node& node = gone ? old_node : new_node;
    ChangedItem item{std::string(node.name),
                     gone ? before.function_label(old_id) : after.function_label(new_id),
                     node.file == 0 ? "" : std::string((gone ? old_profile : new_profile).files[node.file]),
                     {},
                     {old_node.calls, new_node.calls}};
    const auto costs = settings.inclusive ? &profile::Node::inclusive : &profile::Node::self;
    item.costs = changes(old_node.*costs, new_node.*costs);
    comparison.items.push_back(std::move(item));
  }
  return comparison;
}

// Sites are matched by function and file, since an edit moves their lines.
Comparison compare_heaps(const profile::HeapProfile& before, const profile::HeapProfile& after,
                         const Settings& settings) {
  Comparison comparison{.item_kind = "function",
                        .flaws = flaws_of(state_of_run(before), state_of_run(after), settings)};
  std::vector<const HeapFigure*> figures = sort_figures(settings);
  comparison.gated_events = figures.size();
  const bool has_all = !before.stacks.empty() && !after.stacks.empty();
  for (const HeapFigure* figure : shown_figures(settings)) {
    if ((has_all || figure->is_peak()) && std::ranges::count(figures, figure) == 0) figures.push_back(figure);
  }
  comparison.listed_events = figures.size();

  using Sides = std::array<profile::HeapFigures, 2>;
  const auto changes = [&](const Sides& sides) {
    std::vector<Change> result;
    for (const HeapFigure* figure : figures)
      result.push_back({sides[0].*figure->member, sides[1].*figure->member});
    return result;
  };
  Sides totals;
  std::map<std::pair<std::string_view, std::string_view>, Sides> sites;
  for (const int side : {0, 1}) {
    const profile::HeapProfile& heap = side == 0 ? before : after;
    for (const profile::HeapSite& site : profile::heap_sites(heap)) {
      const profile::HeapFrame frame = profile::parse_heap_label(heap.labels[site.label]);
      sites[{frame.function.starts_with("in ") ? "(places below Massif's threshold)" : frame.function,
             frame.file}][side] += site.figures;
      totals[side] += site.figures;
    }
    totals[side].peak_bytes = heap.peak()->total_bytes();
  }
  for (const HeapFigure* figure : figures) comparison.events.push_back({std::string(figure->title)});
  comparison.totals = changes(totals);
  for (const auto& [key, sides] : sites)
    comparison.items.push_back(
        {std::string(key.first), short_name(key.first), std::string(key.second), changes(sides)});
  return comparison;
}

Comparison compare_dhats(const profile::DhatProfile& before, const profile::DhatProfile& after,
                         Settings settings) {
  if (before.mode != after.mode) {
    throw Error(fmt::format("--diff needs two DHAT files of one mode, and these are '{}' and '{}'",
                            printable(before.mode), printable(after.mode)));
  }
  if (!after.has_lifetimes && settings.show.empty()) {
    settings.show = {"bytes", "blocks"};
    if (settings.sort.empty()) settings.sort = {{"bytes"}};
  }
  return compare_heaps(profile::as_heap_profile(before), profile::as_heap_profile(after), settings);
}

double size_of_change(const ChangedItem& item, std::size_t event) {
  return std::abs(static_cast<double>(item.costs[event].difference()));
}

Comparison compare_by_kind(const Inputs& before, const Inputs& after, const Settings& settings) {
  if (before.counts && after.counts) return compare_profiles(*before.counts, *after.counts, settings);
  if (before.samples && after.samples) return compare_profiles(*before.samples, *after.samples, settings);
  if (!before.heaps.empty() && !after.heaps.empty())
    return compare_heaps(before.heaps[0].heap, after.heaps[0].heap, settings);
  if (!before.dhats.empty() && !after.dhats.empty())
    return compare_dhats(before.dhats[0].profile, after.dhats[0].profile, settings);
  throw Error("--diff needs two files of one kind: counts, samples or heap profiles");
}

}  // namespace

double Change::percent() const {
  if (before == 0) return after > 0 ? std::numeric_limits<double>::infinity() : 0;
  return 100 * static_cast<double>(difference()) / std::abs(static_cast<double>(before));
}

Comparison compare(const Inputs& before, const Inputs& after, const Settings& settings) {
  Comparison comparison = compare_by_kind(before, after, settings);
  std::erase_if(comparison.items, [&](const ChangedItem& item) {
    return item.calls.difference() == 0 &&
           std::ranges::all_of(std::span(item.costs).first(comparison.listed_events),
                               [](Change change) { return change.difference() == 0; });
  });
  std::ranges::stable_sort(comparison.items, std::greater(),
                           [](const ChangedItem& item) { return size_of_change(item, 0); });
  return comparison;
}

std::vector<const ChangedItem*> changes_in(const Comparison& comparison, std::size_t event) {
  std::vector<const ChangedItem*> items;
  for (const ChangedItem& item : comparison.items) {
    if (item.costs[event].difference() != 0 || item.calls.difference() != 0) items.push_back(&item);
  }
  std::ranges::stable_sort(items, std::greater(),
                           [event](const ChangedItem* item) { return size_of_change(*item, event); });
  return items;
}

bool surely_grew_above(Change change, double limit_percent) {
  return Change{change.before, profile::saturating_sum(change.after, -change.uncertainty)}.percent() >
         limit_percent;
}

std::string gate_failure(const Comparison& comparison, double limit_percent) {
  if (!comparison.flaws.empty()) return comparison.flaws.front();
  for (std::size_t i = 0; i < comparison.gated_events; ++i) {
    const Change change = comparison.totals[i];
    if (!surely_grew_above(change, limit_percent)) continue;
    const profile::Event& event = comparison.events[i];
    return fmt::format("{} grew from {} to {}{}, which is above the limit of {}%", printable(event.name),
                       cost_text(event, change.before), cost_text(event, change.after),
                       change.before == 0 ? "" : fmt::format(" ({:+.2f}%)", change.percent()), limit_percent);
  }
  return "";
}

}  // namespace mylna::viewer
