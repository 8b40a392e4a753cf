#pragma once

#include <optional>
#include <string>

#include "ir/region.h"

namespace mylna::ir {

// The first breach of the rules in ir/sequence.h and ir/region.h, if there is one.
std::optional<std::string> verify(const Region& region);

}  // namespace mylna::ir
