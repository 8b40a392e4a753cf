#pragma once

#include <memory>

#include "tool/process.h"

namespace mylna::helgrind {

std::unique_ptr<tool::Tool> make_tool(tool::Process& process);

}  // namespace mylna::helgrind
