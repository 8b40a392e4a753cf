#pragma once

#include <string>

#include "tools/callgrind/settings.h"

namespace mylna::callgrind {

// The lines for the log at the program's end, as Valgrind words them.
std::string summary_text(const Settings& settings, const Counts& totals);

}  // namespace mylna::callgrind
