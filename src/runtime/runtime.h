#pragma once

#include <span>

#include "os/loader/program.h"
#include "tool/registry.h"

namespace mylna::runtime {

// Turns this process into the guest. Throws Error if it cannot start.
[[noreturn]] void run(options::Options& options, const tool::Registration& tool, const os::Program& program,
                      std::span<const char* const> environment);

}  // namespace mylna::runtime
