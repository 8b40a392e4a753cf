#pragma once

#include <array>

#include "x86/instruction.h"

// Runs an instruction on values of the caller's choice, such as shadow bits.
namespace mylna::x86 {

class Emitter;

struct ReplayFile {
  using Bytes = std::array<std::uint8_t, 64>;
  static constexpr int kMemory = 0;

  alignas(64) std::array<Bytes, Instruction::kMaxOperands + 1> operand;
  std::uint64_t mask;

  Bytes& of(const Instruction& instruction, int index) {
    return operand[instruction.operand[index].is_memory() ? kMemory : index + 1];
  }
};

// It leaves the result in the first operand's place, and changes the vector registers that are named.
using Replay = void (*)(ReplayFile*);

// Null if the instruction names rsp.
Replay emit_replay(Emitter& code, const Instruction& instruction);

}  // namespace mylna::x86
