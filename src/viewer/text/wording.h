#pragma once

// How numbers and names look in text reports.

#include <string>
#include <string_view>

#include "base/text.h"
#include "profile/heap_profile.h"
#include "viewer/settings.h"

namespace mylna::viewer {

inline double ratio(profile::Cost part, profile::Cost whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string counted(profile::Cost number, std::string_view thing);  // 1 call; 2,000 calls
std::string percent_text(double share);                             // 12.34%
std::string time_text(double nanoseconds);                          // 12.3 ms
std::string size_text(double bytes);                                // 1.50 MiB
std::string cost_text(const profile::Event& event, profile::Cost cost);

// Printable, and without template arguments and parameters if it is long.
std::string short_name(std::string_view function);
// "make (demo.c:15)"
std::string site_label(std::string_view label, const Settings& settings);

}  // namespace mylna::viewer
