#include "tools/callgrind/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace mylna::callgrind {
namespace {

// Rows of a total and its two parts, in columns.
class SummaryTable {
 public:
  explicit SummaryTable(const Counts& totals)
      : total_width_(with_commas(std::max(totals[kIr], totals[kDr] + totals[kDw])).size()),
        part_width_(with_commas(std::max({totals[kDr], totals[kDw], totals[kBc]})).size()) {}

  void count(const char* label, Count total) {
    text += fmt::format("\n{:<14} {:>{}}", label, with_commas(total), total_width_);
  }
  void counts(const char* label, Count first, Count second, const char* first_name = "rd",
              const char* second_name = "wr") {
    count(label, first + second);
    text += fmt::format("  ({:>{}} {} + {:>{}} {})", with_commas(first), part_width_, first_name,
                        with_commas(second), part_width_, second_name);
  }
  void rate(const char* label, Count part, Count whole, int digits) {
    text += fmt::format("\n{:<14} {:>{}.{}f}%", label, percent(part, whole), total_width_, digits);
  }
  void rates(const char* label, Count first, Count of_first, Count second, Count of_second) {
    rate(label, first + second, of_first + of_second, 1);
    text += fmt::format(" ({:>{}.1f}%   + {:>{}.1f}%  )", percent(first, of_first), part_width_,
                        percent(second, of_second), part_width_);
  }

  std::string text;

 private:
  static double percent(Count part, Count whole) {
    return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
  }

  std::size_t total_width_, part_width_;
};

}  // namespace

std::string summary_text(const Settings& settings, const Counts& totals) {
  SummaryTable table(totals);
  if (settings.call_graph) {
    std::string names, costs;
    for (const Event event : settings.events) {
      names += ' ' + describe(event, {}).name;
      costs += fmt::format(" {}", totals[event]);
    }
    table.text = fmt::format("\nEvents    :{}\nCollected :{}\n", names, costs);
  }
  table.count(settings.call_graph ? "I   refs:" : "I refs:", totals[kIr]);
  if (settings.options.cache_sim) {
    table.count("I1  misses:", totals[kI1mr]);
    table.count("LLi misses:", totals[kILmr]);
    table.rate("I1  miss rate:", totals[kI1mr], totals[kIr], 2);
    table.rate("LLi miss rate:", totals[kILmr], totals[kIr], 2);
    table.text += '\n';
    table.counts(settings.call_graph ? "D   refs:" : "D refs:", totals[kDr], totals[kDw]);
    table.counts("D1  misses:", totals[kD1mr], totals[kD1mw]);
    table.counts("LLd misses:", totals[kDLmr], totals[kDLmw]);
    table.rates("D1  miss rate:", totals[kD1mr], totals[kDr], totals[kD1mw], totals[kDw]);
    table.rates("LLd miss rate:", totals[kDLmr], totals[kDr], totals[kDLmw], totals[kDw]);
    table.text += '\n';
    table.counts("LL refs:", totals[kI1mr] + totals[kD1mr], totals[kD1mw]);
    table.counts("LL misses:", totals[kILmr] + totals[kDLmr], totals[kDLmw]);
    table.rates("LL miss rate:", totals[kILmr] + totals[kDLmr], totals[kIr] + totals[kDr], totals[kDLmw],
                totals[kDw]);
  }
  if (settings.options.branch_sim) {
    table.text += '\n';
    table.counts("Branches:", totals[kBc], totals[kBi], "cond", "ind");
    table.counts("Mispredicts:", totals[kBcm], totals[kBim], "cond", "ind");
    table.rates("Mispred rate:", totals[kBcm], totals[kBc], totals[kBim], totals[kBi]);
  }
  return table.text.substr(1);
}

}  // namespace mylna::callgrind
