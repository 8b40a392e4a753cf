#pragma once

// The columns that the tables of functions, lines and instructions share.

#include "viewer/analysis.h"
#include "viewer/text/table.h"

namespace mylna::viewer {

// The shown events, with percentages. Empty `costs` give blank cells.
void add_cost_columns(Table& table, const Analysis& analysis);
Cells cost_cells(const Analysis& analysis, profile::CostSpan costs);

// For samples: the share of the stacks, its confidence interval, and the speed-up if that share vanished.
// The cells are blank for exact counts and for empty `inclusive`.
void add_stack_columns(Table& table);
Cells stack_cells(const Analysis& analysis, profile::CostSpan inclusive);

// "name (3 calls)"
std::string call_label(const Analysis& analysis, profile::NodeId function, profile::Cost calls);

}  // namespace mylna::viewer
