#include "tools/memcheck/instrument/register_use.h"

#include "tools/memcheck/shadow/register_shadow.h"

namespace mylna::memcheck {
namespace {

using x86::RegisterClass;

std::uint64_t bit_of(x86::Register reg) {
  return !reg || reg.type == RegisterClass::kOther || reg.is(x86::kRsp) ? 0 : slot_bit(slot_of(reg));
}

// The usual ways to clear a register, which do not depend on it.
bool clears_register(const x86::Instruction& instruction) {
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_PXOR:
    case ZYDIS_MNEMONIC_XORPS:
    case ZYDIS_MNEMONIC_XORPD:
    case ZYDIS_MNEMONIC_VPXOR:
    case ZYDIS_MNEMONIC_VXORPS:
    case ZYDIS_MNEMONIC_VXORPD: {
      const auto sources = instruction.operands().last(2);
      return instruction.mask == 0 && sources[0].is_register() && sources[1].is_register() &&
             sources[0].reg == sources[1].reg;
    }
    default: return false;
  }
}

bool is_written_whole(const x86::Instruction& instruction, const x86::Operand& operand) {
  if (!operand.written || operand.conditional) return false;
  // They leave their destination alone if the source is 0.
  if (instruction.mnemonic == ZYDIS_MNEMONIC_BSF || instruction.mnemonic == ZYDIS_MNEMONIC_BSR) return false;
  switch (operand.reg.type) {
    case RegisterClass::kGpr: return operand.width >= 4;
    case RegisterClass::kVector:
      return instruction.encoding == x86::Encoding::kLegacy ? operand.size == operand.width
                                                            : instruction.mask == 0 || instruction.zeroing;
    default: return operand.is(RegisterClass::kMask);
  }
}

}  // namespace

RegisterUse register_use(const x86::Instruction& instruction) {
  RegisterUse use;
  const bool clears = clears_register(instruction);
  for (const x86::Operand& operand : instruction.operands()) {
    if (operand.has_address()) {
      use.addresses |= bit_of(operand.reg) | bit_of(operand.index);
    } else if (operand.is_register()) {
      const bool whole = is_written_whole(instruction, operand);
      if (whole) use.outputs |= bit_of(operand.reg);
      if ((operand.read && !clears) || (operand.written && !whole)) use.inputs |= bit_of(operand.reg);
      if (whole && operand.is(RegisterClass::kVector) && instruction.encoding == x86::Encoding::kLegacy)
        use.inputs |= slot_bit(kUpperSlot);
    }
  }
  if (instruction.flags_written == x86::kArithmeticFlags) use.outputs |= slot_bit(kFlagsSlot);
  if (instruction.flags_read != 0 ||
      (instruction.flags_touched != 0 && instruction.flags_written != x86::kArithmeticFlags))
    use.inputs |= slot_bit(kFlagsSlot);
  if (instruction.mask != 0) use.inputs |= slot_bit(kMaskSlots + instruction.mask);
  if (instruction.uses_x87) use.inputs |= slot_bit(kX87Slot);
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_LEAVE:
    case ZYDIS_MNEMONIC_ENTER: use.addresses |= slot_bit(x86::kRbp); break;
    case ZYDIS_MNEMONIC_VZEROALL: use.outputs |= 0xFFFFULL << kVectorSlots; [[fallthrough]];
    case ZYDIS_MNEMONIC_VZEROUPPER: use.inputs |= slot_bit(kUpperSlot); break;
    default: break;
  }
  use.inputs |= use.addresses;
  return use;
}

}  // namespace mylna::memcheck
