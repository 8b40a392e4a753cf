#pragma once

// What an instruction counts as. These are Valgrind's conventions, so that figures can be compared.

#include "tools/callgrind/code_map.h"

namespace mylna::callgrind {

inline bool repeats(const x86::Instruction& instruction) {
  return instruction.repeated && instruction.is_string();
}

// The memory that an instruction uses, the stack included. Not for one that repeats.
struct MemoryUses {
  explicit MemoryUses(const x86::Instruction& instruction);

  std::span<const x86::Operand> operands() const { return {operand.data(), count}; }

  std::array<x86::Operand, x86::Instruction::kMaxOperands + 1> operand;
  std::size_t count = 0;
};

// Such an operand's register goes into the trace as it is, and the simulator adds the displacement.
inline bool is_plain(const x86::Operand& operand, const x86::Instruction& instruction) {
  return !operand.index && operand.segment == x86::Segment::kFlat && !instruction.address32;
}

// Everything but the function and the slots.
Run describe_run(std::span<const x86::Instruction> instructions, std::span<const x86::Instruction> stub,
                 const Settings& settings, Arena& arena);

}  // namespace mylna::callgrind
