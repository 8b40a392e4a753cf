#pragma once

#include "viewer/settings.h"

namespace mylna::viewer {

// Does what the settings ask, writing to standard output and to the files that they name. Throws Error.
void run(const Settings& settings);

}  // namespace mylna::viewer
