#pragma once

#include "ir/region.h"

namespace mylna::memcheck {

// The same as add_shadow_move for and, or and test with a constant, which is how bit fields are read and
// written. They only take undefined bits away, so origins stay as they are.
bool add_shadow_mask(ir::Sequence& code, const x86::Instruction& instruction, ir::Label give_up);
// The same for a register's logical shift by a constant, where nothing reads the flags.
bool add_shadow_shift(ir::Sequence& code, const x86::Instruction& instruction, ir::Label give_up);

}  // namespace mylna::memcheck
