#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "viewer/text/reports.h"
#include "viewer/text/table.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

constexpr std::size_t kDefaultDiffRows = 50;

Cells change_cells(const profile::Event& event, Change change) {
  const profile::Cost difference = change.difference();
  return {cost_text(event, change.before), cost_text(event, change.after),
          (difference > 0 ? "+" : "") + cost_text(event, difference),
          difference == 0      ? ""
          : change.before == 0 ? "new"
                               : fmt::format("{:+.2f}%", change.percent())};
}

Table change_table() {
  Table table;
  for (const char* title : {"old", "new", "change", "%"}) table.add_number_column(title);
  return table;
}

}  // namespace

std::string diff_report(const Comparison& comparison, const Settings& settings) {
  Table totals = change_table();
  totals.add_text_column("event");
  for (std::size_t i = 0; i < comparison.events.size(); ++i) {
    totals.add_row(change_cells(comparison.events[i], comparison.totals[i]) +
                   Cells{printable(comparison.events[i].name)});
  }
  const std::string text =
      fmt::format("Old: {}\nNew: {}\n", printable(settings.files[0]), printable(settings.files[1])) +
      heading("Totals") + totals.text();
  if (comparison.items.empty()) return text + fmt::format("\nNo {} changed.\n", comparison.item_kind);

  Table items = change_table();
  items.add_number_column("calls");
  items.add_text_column(comparison.item_kind);
  items.add_text_column("file");
  const std::size_t limit = settings.top.value_or(settings.threshold ? SIZE_MAX : kDefaultDiffRows);
  double all_movement = 0;
  for (const ChangedItem& item : comparison.items)
    all_movement += std::abs(static_cast<double>(item.costs.front().difference()));
  double movement = 0;
  std::size_t rows = 0;
  for (const ChangedItem& item : comparison.items) {
    const double threshold = settings.threshold.value_or(100);
    if (rows == limit || (threshold < 100 && 100 * movement >= threshold * all_movement)) break;
    const std::string calls = item.calls.difference() == 0
                                  ? ""
                                  : with_commas(item.calls.before) + " -> " + with_commas(item.calls.after);
    items.add_row(
        change_cells(comparison.events.front(), item.costs.front()) +
        Cells{calls, item.label, printable(settings.full_names ? item.file : profile::base_name(item.file))});
    movement += std::abs(static_cast<double>(item.costs.front().difference()));
    ++rows;
  }
  const std::size_t rest = comparison.items.size() - rows;
  return text +
         heading(fmt::format("Changes in {}{}", settings.inclusive ? "inclusive " : "",
                             printable(comparison.events.front().name))) +
         items.text() + (rest == 0 ? "" : fmt::format("({} more; --threshold=100 lists all)\n", rest));
}

}  // namespace mylna::viewer
