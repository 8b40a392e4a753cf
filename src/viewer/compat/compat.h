#pragma once

// The layouts of Valgrind's scripts, for the programs and people that read them. Both throw Error.

#include <string>

#include "viewer/settings.h"

namespace mylna::viewer {

std::string callgrind_annotate_report(const Settings& settings);
std::string ms_print_report(const Settings& settings);

inline std::string compat_rule() { return std::string(80, '-') + '\n'; }

}  // namespace mylna::viewer
