#include "viewer/text/cost_columns.h"

#include <fmt/core.h>

#include <algorithm>

#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

// With many events, or with samples and their time, one percentage is enough.
bool has_percentage(const Analysis& analysis, std::size_t event) {
  constexpr std::size_t kFewEvents = 4;
  const std::vector<std::size_t>& shown = analysis.shown_events();
  const bool main_is_shown = std::count(shown.begin(), shown.end(), analysis.main_event()) != 0;
  const bool for_all = !main_is_shown || (shown.size() <= kFewEvents && !analysis.profile().sampled());
  return analysis.settings().show_percentages && (for_all || event == analysis.main_event());
}

}  // namespace

void add_cost_columns(Table& table, const Analysis& analysis) {
  for (const std::size_t event : analysis.shown_events()) {
    table.add_number_column(printable(analysis.profile().events[event].name));
    if (has_percentage(analysis, event)) table.add_number_column("%");
  }
}

Cells cost_cells(const Analysis& analysis, profile::CostSpan costs) {
  Cells cells;
  for (const std::size_t event : analysis.shown_events()) {
    const profile::Cost cost = profile::cost_at(costs, event);
    cells.push_back(costs.empty() ? "" : cost_text(analysis.profile().events[event], cost));
    if (has_percentage(analysis, event))
      cells.push_back(cost == 0 ? "" : percent_text(ratio(cost, analysis.graph().totals[event])));
  }
  return cells;
}

void add_stack_columns(Table& table) {
  for (const char* title : {"on stack", "95% interval", "gain at most"}) table.add_number_column(title);
}

Cells stack_cells(const Analysis& analysis, profile::CostSpan inclusive) {
  if (!analysis.profile().sampled() || inclusive.empty()) return Cells(3);
  const double share = analysis.share(inclusive);
  const std::size_t counter = analysis.sample_count_event();
  if (counter == profile::kNone) return {percent_text(share), "", ""};
  const StackShare interval = stack_share(share, analysis.graph().totals[counter]);
  return {percent_text(share), fmt::format("{:.1f}-{:.1f}%", 100 * interval.low, 100 * interval.high),
          share >= 1 ? "all" : fmt::format("{:.2f}x", 1 / (1 - share))};
}

std::string call_label(const Analysis& analysis, profile::NodeId function, profile::Cost calls) {
  const std::string label = analysis.function_label(function);
  return calls == 0 ? label : fmt::format("{} ({})", label, counted(calls, "call"));
}

}  // namespace mylna::viewer
