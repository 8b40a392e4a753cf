#pragma once

#include <memory>

#include "tool/process.h"

namespace mylna::callgrind {

// Callgrind, or Cachegrind if the options say so.
std::unique_ptr<tool::Tool> make_tool(tool::Process& process);

}  // namespace mylna::callgrind
