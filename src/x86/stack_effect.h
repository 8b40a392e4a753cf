#pragma once

#include "x86/instruction.h"

namespace mylna::x86 {

// What an instruction does to the stack pointer.
struct StackEffect {
  enum class Kind : std::uint8_t {
    kNone,
    kPush,      // writes `bytes` below it; call too
    kPop,       // reads `bytes` at it; ret too
    kConstant,  // adds `bytes`
    kComputed,  // moves it within one stack, by an amount that is known only at run time
    kLeave,
    kAnywhere,  // may switch stacks or unwind frames
  };
  Kind kind = Kind::kNone;
  std::int32_t bytes = 0;
};

StackEffect effect_of_stack_instruction(const Instruction& instruction);

inline StackEffect stack_effect(const Instruction& instruction) {
  const bool is_plain =
      instruction.flow <= Flow::kIndirectJump && !instruction.writes(kRsp) &&
      instruction.category != ZYDIS_CATEGORY_PUSH && instruction.category != ZYDIS_CATEGORY_POP &&
      instruction.mnemonic != ZYDIS_MNEMONIC_LEAVE && instruction.mnemonic != ZYDIS_MNEMONIC_ENTER;
  return is_plain ? StackEffect{} : effect_of_stack_instruction(instruction);
}

}  // namespace mylna::x86
