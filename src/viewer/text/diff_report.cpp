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
  return {cost_text(event, change.before),
          cost_text(event, change.after),
          (difference > 0 ? "+" : "") + cost_text(event, difference),
          difference == 0      ? ""
          : change.before == 0 ? "new"
                               : fmt::format("{:+.2f}%", change.percent()),
          change.uncertainty == 0 ? "" : "+/-" + cost_text(event, change.uncertainty),
          change.may_be_noise() ? "~" : ""};
}

Table change_table() {
  Table table;
  for (const char* title : {"old", "new", "change", "%", "uncertainty", ""}) table.add_number_column(title);
  return table;
}

std::string changed_totals(const Comparison& comparison, const Settings& settings) {
  Table table = change_table();
  table.add_text_column("event");
  std::string remarks;
  if (comparison.totals.front().uncertainty != 0)
    remarks = "(~ marks a change within its uncertainty: two runs of one program may differ as much)\n";
  for (std::size_t i = 0; i < comparison.events.size(); ++i) {
    const Change change = comparison.totals[i];
    const std::string name = printable(comparison.events[i].name);
    table.add_row(change_cells(comparison.events[i], change) + Cells{name});
    const std::optional<double> limit = i < comparison.gated_events ? settings.fail_above : std::nullopt;
    if (limit && change.percent() > *limit && !surely_grew_above(change, *limit)) {
      remarks += fmt::format(
          "Chance may have put {} above the limit of {}%. Longer runs tell more, and --tool=callgrind is "
          "exact.\n",
          name, *limit);
    }
  }
  return heading("Totals") + table.text() + remarks;
}

std::string changed_items(const Comparison& comparison, std::size_t event, const Settings& settings) {
  const std::vector<const ChangedItem*> items = changes_in(comparison, event);
  if (items.empty()) return "";
  Table table = change_table();
  table.add_number_column("calls");
  table.add_text_column(comparison.item_kind);
  table.add_text_column("file");
  const std::size_t limit = settings.top.value_or(settings.threshold ? SIZE_MAX : kDefaultDiffRows);
  double all_movement = 0;
  for (const ChangedItem* item : items)
    all_movement += std::abs(static_cast<double>(item->costs[event].difference()));
  double movement = 0;
  std::size_t rows = 0;
  for (const ChangedItem* item : items) {
    const double threshold = settings.threshold.value_or(100);
    if (rows == limit || (threshold < 100 && 100 * movement >= threshold * all_movement)) break;
    const std::string calls = item->calls.difference() == 0
                                  ? ""
                                  : with_commas(item->calls.before) + " -> " + with_commas(item->calls.after);
    table.add_row(change_cells(comparison.events[event], item->costs[event]) +
                  Cells{calls, item->label,
                        printable(settings.full_names ? item->file : profile::base_name(item->file))});
    movement += std::abs(static_cast<double>(item->costs[event].difference()));
    ++rows;
  }
  const std::size_t rest = items.size() - rows;
  return heading(fmt::format("Changes in {}{}", settings.inclusive ? "inclusive " : "",
                             printable(comparison.events[event].name))) +
         table.text() + (rest == 0 ? "" : fmt::format("({} more; {})\n", rest, settings.how_to_list_more()));
}

}  // namespace

std::string diff_report(const Comparison& comparison, const Settings& settings) {
  std::string text =
      fmt::format("Old: {}\nNew: {}\n", printable(settings.files[0]), printable(settings.files[1]));
  for (const std::string& flaw : comparison.flaws) text += fmt::format("Warning: {}\n", flaw);
  text += changed_totals(comparison, settings);
  if (comparison.items.empty()) return text + fmt::format("\nNo {} changed.\n", comparison.item_kind);
  for (std::size_t event = 0; event < comparison.listed_events; ++event)
    text += changed_items(comparison, event, settings);
  return text;
}

}  // namespace mylna::viewer
