#pragma once

#include <functional>
#include <memory>
#include <span>

#include "os/loader/program.h"
#include "tool/process.h"

namespace mylna::runtime {

struct ToolChoice {
  report::ToolInfo info;
  // Called before anything is mapped.
  std::function<std::unique_ptr<tool::Tool>(tool::Process&)> make;
};

// Turns this process into the guest. Throws Error if it cannot start.
[[noreturn]] void run(options::Options& options, const ToolChoice& tool, const os::Program& program,
                      std::span<const char* const> environment);

}  // namespace mylna::runtime
