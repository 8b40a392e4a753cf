#include "x86/stack_effect.h"

namespace mylna::x86 {

StackEffect effect_of_stack_instruction(const Instruction& instruction) {
  using enum StackEffect::Kind;
  if (instruction.is_call()) return {kPush, 8};
  if (instruction.flow == Flow::kReturn) return {kPop, 8};
  if (instruction.flow != Flow::kNext) return {};
  if (instruction.category == ZYDIS_CATEGORY_PUSH) return {kPush, instruction.operand_size};
  if (instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE) return {kLeave, instruction.operand_size};
  if (instruction.mnemonic == ZYDIS_MNEMONIC_ENTER) return {kComputed};
  if (!instruction.writes(kRsp)) {
    return instruction.category == ZYDIS_CATEGORY_POP ? StackEffect{kPop, instruction.operand_size}
                                                      : StackEffect{};
  }
  if (instruction.operand_size != 8 || instruction.operand_count < 2) return {kAnywhere};
  const Operand& source = instruction.operand[1];
  const auto amount = static_cast<std::int32_t>(source.value);
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
      return source.is_immediate() ? StackEffect{kConstant, amount} : StackEffect{kComputed};
    case ZYDIS_MNEMONIC_SUB:
      return source.is_immediate() ? StackEffect{kConstant, -amount} : StackEffect{kComputed};
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR: return {kComputed};
    case ZYDIS_MNEMONIC_MOV: return {source.is(kRbp) ? kComputed : kAnywhere};
    case ZYDIS_MNEMONIC_LEA:
      if (source.is_based_on(kRsp)) return {kConstant, amount};
      return {source.is_based_on(kRbp) ? kComputed : kAnywhere};
    default: return {kAnywhere};
  }
}

}  // namespace mylna::x86
