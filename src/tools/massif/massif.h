#pragma once

#include <memory>

#include "tool/process.h"

namespace mylna::massif {

std::unique_ptr<tool::Tool> make_tool(tool::Process& process);

}  // namespace mylna::massif
