#include "tools/memcheck/instrument/inline_masks.h"

#include "tools/memcheck/instrument/shadow_code.h"
#include "tools/memcheck/instrument/shadow_operands.h"

namespace mylna::memcheck {

bool add_shadow_mask(ir::Sequence& code, const x86::Instruction& instruction, ir::Label give_up) {
  const bool sets = instruction.mnemonic == ZYDIS_MNEMONIC_OR;
  if (!sets && instruction.mnemonic != ZYDIS_MNEMONIC_AND && instruction.mnemonic != ZYDIS_MNEMONIC_TEST)
    return false;
  const x86::Operand &target = instruction.operand[0], &constant = instruction.operand[1];
  if (!constant.is_immediate() || !is_plain(target) ||
      (target.is_register() && target.written && target.size < 4))
    return false;

  ShadowOperands operands(code, instruction, give_up);
  const ir::Value bits = operands.bits();
  const ir::Value place = operands.place_of(target, target.written).part(target.size);
  operands.load(target, place);
  if (target.is_memory()) {
    operands.give_up_if_reserved();
    operands.give_up_if_shared(target.size);
  }
  const auto kept = static_cast<std::int32_t>(sets ? ~constant.value : constant.value);
  code.bit_and(bits.part(std::max<int>(target.size, 4)), kept);
  // Undefined flags take the rule.
  if (code.region().are_flags_live_after(instruction))
    code.jump_if(bits, x86::Condition::kNotEqual, 0, give_up);
  if (target.written && target.is_memory()) {
    operands.give_up_if_reserved();
    code.move(place, bits);
  } else if (target.written) {
    code.move(place.part(8), bits);
    operands.note_written(target, [] {});
  }
  set_slots_dirty(code, slot_bit(kFlagsSlot), false);
  return true;
}

bool add_shadow_shift(ir::Sequence& code, const x86::Instruction& instruction, ir::Label give_up) {
  const bool goes_left = instruction.mnemonic == ZYDIS_MNEMONIC_SHL;
  const x86::Operand &target = instruction.operand[0], &count = instruction.operand[1];
  if ((!goes_left && instruction.mnemonic != ZYDIS_MNEMONIC_SHR) || !count.is_immediate() ||
      !target.is_register() || !is_plain(target) || target.size < 4 || count.value <= 0 ||
      count.value >= 8 * target.size || code.region().are_flags_live_after(instruction))
    return false;

  ShadowOperands operands(code, instruction, give_up);
  const ir::Value bits = operands.bits();
  const ir::Value place = operands.place_of(target, true);
  operands.load(target, place.part(target.size));
  goes_left ? code.shift_left(bits.part(target.size), static_cast<int>(count.value))
            : code.shift_right(bits.part(target.size), static_cast<int>(count.value));
  code.move(place, bits);
  operands.note_written(target, [] {});
  set_slots_dirty(code, slot_bit(kFlagsSlot), false);
  return true;
}

}  // namespace mylna::memcheck
