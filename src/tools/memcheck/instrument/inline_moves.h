#pragma once

#include "ir/region.h"
#include "tools/memcheck/checker.h"

namespace mylna::memcheck {

// If the instruction only copies a value, adds code that copies its shadow and returns true. That code goes
// to `give_up`, with nothing changed that the rule would not set, for whatever needs a closer look.
bool add_shadow_move(const Checker& checker, ir::Sequence& code, const x86::Instruction& instruction,
                     ir::Label give_up);

}  // namespace mylna::memcheck
