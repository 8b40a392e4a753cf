#include "x86/instruction.h"

namespace mylna::x86 {

bool condition_holds(Condition condition, std::uint64_t flags) {
  const bool less = ((flags & kSign) != 0) != ((flags & kOverflow) != 0);
  const int code = static_cast<int>(condition);
  bool holds = true;
  switch (Condition(code & ~1)) {
    case Condition::kOverflow: holds = (flags & kOverflow) != 0; break;
    case Condition::kBelow: holds = (flags & kCarry) != 0; break;
    case Condition::kEqual: holds = (flags & kZero) != 0; break;
    case Condition::kBelowOrEqual: holds = (flags & (kCarry | kZero)) != 0; break;
    case Condition::kSign: holds = (flags & kSign) != 0; break;
    case Condition::kParity: holds = (flags & kParity) != 0; break;
    case Condition::kLess: holds = less; break;
    case Condition::kLessOrEqual: holds = less || (flags & kZero) != 0; break;
    default: break;
  }
  return holds != ((code & 1) != 0);
}

std::uint16_t Instruction::gprs_overwritten() const {
  const Operand &to = operand[0], &from = operand[1];
  bool overwrites = false;
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_LEA:
      overwrites = !(from.reg.is_gpr() && from.reg.index == to.reg.index) && from.index != to.reg;
      break;
    case ZYDIS_MNEMONIC_XOR: overwrites = from.is_register() && from.reg == to.reg; break;
    case ZYDIS_MNEMONIC_POP: overwrites = true; break;
    default: break;
  }
  return overwrites && to.is(RegisterClass::kGpr) && to.size >= 4 ? 1U << to.reg.index : 0;
}

}  // namespace mylna::x86
