#pragma once

#include "tool/block_builder.h"

// Copies of undefined data, padding above all, are common enough to be worth code of their own.
namespace mylna::memcheck {

// Emits the shadow's side of the instruction if it is a plain copy, and returns whether it is. The code
// may change the flags, and goes to `give_up` for anything that needs checking. It spills nothing for good.
bool emit_shadow_move(tool::BlockBuilder& block, const x86::Instruction& instruction, x86::HostCode give_up);

}  // namespace mylna::memcheck
