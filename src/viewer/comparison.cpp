#include "viewer/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "base/error.h"
#include "profile/diff.h"
#include "profile/heap_sites.h"
#include "viewer/analysis.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

Comparison compare_profiles(const profile::Profile& old_profile, const profile::Profile& new_profile,
                            const Settings& settings) {
  const Analysis before(old_profile, settings);
  const Analysis after(new_profile, settings);
  Comparison comparison{.item_kind = "function"};
  std::vector<std::pair<std::size_t, std::size_t>> columns;  // the event in each profile
  const auto add_event = [&](std::size_t event) {
    const std::pair column(old_profile.find_event(new_profile.events[event].name), event);
    if (column.first == profile::kNone || std::count(columns.begin(), columns.end(), column) != 0) return;
    columns.push_back(column);
    comparison.events.push_back(new_profile.events[event]);
    comparison.totals.push_back({before.graph().totals[column.first], after.graph().totals[event]});
  };
  for (const std::size_t event : after.sort_events()) add_event(event);
  if (columns.empty()) {
    throw Error(fmt::format("{} lacks the event '{}', so the two cannot be compared", settings.files[0],
                            printable(new_profile.events[after.main_event()].name)));
  }
  comparison.gated_events = columns.size();
  for (const std::size_t event : after.shown_events()) add_event(event);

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
    for (const auto& [old_event, new_event] : columns) {
      item.costs.push_back(
          {profile::cost_at(old_node.*costs, old_event), profile::cost_at(new_node.*costs, new_event)});
    }
    comparison.items.push_back(std::move(item));
  }
  return comparison;
}

// Sites are matched by function and file, since an edit moves their lines.
Comparison compare_heaps(const profile::HeapProfile& before, const profile::HeapProfile& after) {
  Comparison comparison{.item_kind = "function",
                        .events = {{.name = "bytes at the peak", .unit = "bytes"}},
                        .totals = {{before.peak()->total_bytes(), after.peak()->total_bytes()}}};
  std::map<std::pair<std::string_view, std::string_view>, Change> changes;
  for (const profile::HeapProfile* heap : {&before, &after}) {
    for (const profile::HeapSite& site : profile::heap_sites(*heap)) {
      const profile::HeapFrame frame = profile::parse_heap_label(heap->labels[site.label]);
      Change& change =
          changes[{frame.function.starts_with("in ") ? "(places below Massif's threshold)" : frame.function,
                   frame.file}];
      profile::Cost& bytes = heap == &before ? change.before : change.after;
      bytes = profile::saturating_sum(bytes, site.figures.peak_bytes);
    }
  }
  for (const auto& [key, change] : changes)
    comparison.items.push_back(
        {std::string(key.first), short_name(key.first), std::string(key.second), {change}});
  return comparison;
}

Comparison compare_by_kind(const Inputs& before, const Inputs& after, const Settings& settings) {
  if (before.counts && after.counts) return compare_profiles(*before.counts, *after.counts, settings);
  if (before.samples && after.samples) return compare_profiles(*before.samples, *after.samples, settings);
  if (!before.heaps.empty() && !after.heaps.empty())
    return compare_heaps(before.heaps[0].heap, after.heaps[0].heap);
  throw Error("--diff needs two files of one kind: counts, samples or heap profiles");
}

}  // namespace

double Change::percent() const {
  if (before == 0) return after > 0 ? std::numeric_limits<double>::infinity() : 0;
  return 100 * static_cast<double>(difference()) / std::abs(static_cast<double>(before));
}

Comparison compare(const Inputs& before, const Inputs& after, const Settings& settings) {
  Comparison comparison = compare_by_kind(before, after, settings);
  std::erase_if(comparison.items, [](const ChangedItem& item) {
    return item.costs.front().difference() == 0 && item.calls.difference() == 0;
  });
  const auto size = [](const ChangedItem& item) {
    return std::abs(static_cast<double>(item.costs.front().difference()));
  };
  std::stable_sort(comparison.items.begin(), comparison.items.end(),
                   [&](const ChangedItem& a, const ChangedItem& b) { return size(a) > size(b); });
  return comparison;
}

std::string gate_failure(const Comparison& comparison, double limit_percent) {
  for (std::size_t i = 0; i < comparison.gated_events; ++i) {
    const Change change = comparison.totals[i];
    if (change.percent() <= limit_percent) continue;
    const profile::Event& event = comparison.events[i];
    return fmt::format("{} grew from {} to {}{}, which is above the limit of {}%", printable(event.name),
                       cost_text(event, change.before), cost_text(event, change.after),
                       change.before == 0 ? "" : fmt::format(" ({:+.2f}%)", change.percent()), limit_percent);
  }
  return "";
}

}  // namespace mylna::viewer
