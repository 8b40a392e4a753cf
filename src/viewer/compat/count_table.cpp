#include "viewer/compat/count_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace mylna::viewer {

void CountTable::add_row(std::string prefix, profile::Costs costs, std::string label,
                         profile::Costs cumulative) {
  rows_.push_back({std::move(prefix), std::move(costs), std::move(cumulative), std::move(label)});
}

std::string CountTable::percentage(profile::Cost cost, std::size_t event) const {
  const profile::Cost total = counts_.totals[event];
  if (total == 0) return "n/a";
  return fmt::format("{:.1f}%", static_cast<double>(cost) * 100 / static_cast<double>(total));
}

bool CountTable::has_share(const Row& row, std::size_t event) const {
  return with_percentages_ && (profile::cost_at(row.costs, event) != 0 || !row.cumulative.empty());
}

CountTable::Widths CountTable::widths_of(std::size_t event) const {
  Widths widths;
  for (const Row& row : rows_) {
    if (row.costs.empty()) continue;
    widths.count = std::max(widths.count, with_commas(row.costs[event]).size());
    if (!has_share(row, event)) continue;
    widths.share = std::max(widths.share, (" (" + percentage(row.costs[event], event) + ")").size());
    if (!row.cumulative.empty())
      widths.cumulative =
          std::max(widths.cumulative, (", " + percentage(row.cumulative[event], event)).size());
  }
  widths.whole = std::max(widths.count + widths.share + widths.cumulative, counts_.events[event].size());
  return widths;
}

std::string CountTable::cell(const Row& row, std::size_t event, const Widths& widths) const {
  std::string shares;
  if (has_share(row, event)) {
    shares = fmt::format("{:>{}}", "(" + percentage(row.costs[event], event), widths.share - 1);
    if (!row.cumulative.empty())
      shares += fmt::format(",{:>{}}", percentage(row.cumulative[event], event), widths.cumulative - 1);
    shares += ')';
  }
  const std::size_t shares_width = widths.share + widths.cumulative;
  shares.resize(shares_width, ' ');
  return fmt::format("{:>{}}{} ", row.costs.empty() ? "." : with_commas(row.costs[event]),
                     widths.whole - shares_width, shares);
}

std::string CountTable::text(std::string_view indent, std::string_view title) const {
  std::string text(indent);
  std::vector<Widths> widths;
  for (const std::size_t event : shown_) {
    widths.push_back(widths_of(event));
    text += fmt::format("{:_<{}} ", printable(counts_.events[event]), widths.back().whole);
  }
  text += fmt::format("{}\n\n", title);
  for (const Row& row : rows_) {
    text += row.prefix;
    if (!row.label) continue;
    for (std::size_t column = 0; column < shown_.size(); ++column)
      text += cell(row, shown_[column], widths[column]);
    text += fmt::format(" {}\n", printable(*row.label));
  }
  return text;
}

}  // namespace mylna::viewer
