#pragma once

#include <string>

#include "tools/callgrind/settings.h"

namespace mylna::callgrind {

// The lines for the log at the program's end, as Valgrind words them.
std::string summary_text(const Settings& settings, const Counts& totals);

// The chosen events' names, and their costs, with spaces between.
std::string event_names(const Settings& settings);
std::string event_costs(const Settings& settings, const Counts& costs);

}  // namespace mylna::callgrind
