#pragma once

#include "options/options.h"
#include "report/log.h"

namespace mylna::sampler {

// Runs or attaches to the program, samples it and writes the profile. Returns once a program that it
// ran has ended, with that program's wait status; 0 after attaching. Throws Error.
int run_session(const options::Options& options, const report::Log& log);

}  // namespace mylna::sampler
