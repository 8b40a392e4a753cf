#pragma once

#include "tool/block_builder.h"
#include "tools/memcheck/rules/plan.h"

namespace mylna::memcheck {

// Emits a function that runs the instruction on the operands in a ReplayFile. It overwrites the
// vector and mask registers that the instruction names. Null if the instruction names rsp.
decltype(Plan::replay) emit_replay(tool::BlockBuilder& block, const x86::Instruction& instruction);

}  // namespace mylna::memcheck
