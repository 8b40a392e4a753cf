#pragma once

// The layouts of Valgrind's scripts, for the programs and people that read them. All throw Error.

#include <string>

#include "viewer/settings.h"

namespace mylna::viewer {

std::string callgrind_annotate_report(const Settings& settings);
std::string ms_print_report(const Settings& settings);
std::string cg_annotate_report(const Settings& settings);
// These two give a file in Cachegrind's format.
std::string cg_diff_text(const Settings& settings);
std::string cg_merge_text(const Settings& settings);

inline std::string line_marker(std::size_t number) {
  return "-- line " + std::to_string(number) + ' ' + std::string(40, '-') + '\n';
}
inline std::string compat_rule() { return std::string(80, '-') + '\n'; }

}  // namespace mylna::viewer
