#pragma once

#include <functional>
#include <string_view>

#include "options/options.h"

namespace mylna::sampler {

struct Console {
  std::function<void(std::string_view)> info;   // silent under -q
  std::function<void(std::string_view)> print;  // for what the user asked for
};

// Runs or attaches to the program, samples it and writes the profile. Returns once a program that it
// ran has ended, with that program's wait status; 0 after attaching. Throws Error.
int run_session(const options::Options& options, const Console& console);

}  // namespace mylna::sampler
