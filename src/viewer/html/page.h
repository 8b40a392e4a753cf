#pragma once

#include <string>

#include "viewer/settings.h"

namespace mylna::html {

// One page that holds its own script, style and data, from any mix of profiles, heap profiles and Memcheck
// reports.
std::string make_page(const viewer::Settings& settings);

}  // namespace mylna::html
