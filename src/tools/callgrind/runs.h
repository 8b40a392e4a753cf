#pragma once

// What an instruction counts as. These are Valgrind's conventions, so that figures can be compared.

#include "tools/callgrind/code_map.h"
#include "x86/accesses.h"

namespace mylna::callgrind {

inline bool repeats(const x86::Instruction& instruction) {
  return instruction.repeated && instruction.is_string();
}

// Such an access's register goes into the trace as it is, and the simulator adds the displacement. A gather
// counts once, at its base.
inline bool is_plain(const x86::Access& access) {
  return !access.operand.index.is_gpr() && access.operand.segment == x86::Segment::kFlat && !access.address32;
}

// Everything but the function and the slots.
Run describe_run(std::span<const x86::Instruction> instructions, std::span<const x86::Instruction> stub,
                 const Settings& settings, Arena& arena);

}  // namespace mylna::callgrind
