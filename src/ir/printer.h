#pragma once

#include <string>

#include "ir/region.h"

namespace mylna::ir {

// A line for each guest instruction, with its address, and an indented one for each operation.
std::string print(const Region& region);
std::string print(const Region& region, const Operation& operation);

}  // namespace mylna::ir
