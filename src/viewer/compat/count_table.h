#pragma once

#include <optional>
#include <string>
#include <vector>

#include "viewer/compat/line_counts.h"

namespace mylna::viewer {

// One section of cg_annotate's layout: a column for each shown event, as wide as its rows need, and a label.
class CountTable {
 public:
  CountTable(const LineCounts& counts, std::vector<std::size_t> shown, bool with_percentages)
      : counts_(counts), shown_(std::move(shown)), with_percentages_(with_percentages) {}

  // Empty `costs` give dots. `cumulative` adds a second percentage.
  void add_row(std::string prefix, profile::Costs costs, std::string label, profile::Costs cumulative = {});
  void add_text(std::string text) { rows_.push_back({.prefix = std::move(text)}); }

  std::string text(std::string_view indent = "", std::string_view title = "") const;

 private:
  struct Row {
    std::string prefix;
    profile::Costs costs, cumulative;
    std::optional<std::string> label;  // absent if the prefix is all
  };
  struct Widths {
    std::size_t count = 1, share = 0, cumulative = 0, whole = 0;
  };

  std::string percentage(profile::Cost cost, std::size_t event) const;
  bool has_share(const Row& row, std::size_t event) const;
  Widths widths_of(std::size_t event) const;
  std::string cell(const Row& row, std::size_t event, const Widths& widths) const;

  const LineCounts& counts_;
  std::vector<std::size_t> shown_;
  bool with_percentages_;
  std::vector<Row> rows_;
};

}  // namespace mylna::viewer
