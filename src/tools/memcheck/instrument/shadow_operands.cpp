#include "tools/memcheck/instrument/shadow_operands.h"

#include "tools/memcheck/instrument/register_use.h"
#include "tools/memcheck/instrument/shadow_code.h"
#include "tools/memcheck/instrument/stack_marks.h"
#include "tools/memcheck/shadow/shared_words.h"

namespace mylna::memcheck {

using x86::Condition;
using x86::Operand;
using x86::RegisterClass;

namespace {

ir::Value entry_of(const Operand& operand) {
  static_assert(offsetof(RegisterShadow, dirty) == 0);
  const std::size_t offset =
      operand.is(RegisterClass::kVector)
          ? offsetof(RegisterShadow, vector) + sizeof(guest::VectorBytes) * operand.reg.index
          : offsetof(RegisterShadow, gpr) + 8 * operand.reg.index;
  return kDirtySlots.part(8, static_cast<int>(offset));
}

}  // namespace

bool is_plain(const Operand& operand) {
  if (operand.is(RegisterClass::kVector)) return operand.width == 16 && operand.reg.index < 15;
  if (operand.is_memory()) return operand.segment == x86::Segment::kFlat && x86::fits_int32(operand.value);
  return operand.is_immediate() || (operand.is(RegisterClass::kGpr) && !operand.is(x86::kRsp));
}

ShadowOperands::ShadowOperands(ir::Sequence& code, const x86::Instruction& instruction, ir::Label give_up)
    : code_(code), instruction_(instruction), give_up_(give_up) {
  const RegisterUse use = register_use(instruction);
  jump_if_dirty(code, use.addresses | (use.inputs & slot_bit(kUpperSlot)), give_up);
}

ir::Value ShadowOperands::origin_of(const Operand& operand) {
  return kDirtySlots.part(sizeof(Origin), static_cast<int>(offsetof(RegisterShadow, origin) +
                                                           sizeof(Origin) * slot_of(operand.reg)));
}

ir::Value ShadowOperands::place_of(const Operand& operand, bool is_store) {
  if (!operand.is_memory()) return entry_of(operand);
  const ir::Value memory =
      code_.memory_of({operand, x86::Access::Shape::kWhole, instruction_.address32 && !operand.hidden});
  const bool is_live =
      operand.is_based_on(x86::kRsp) && (operand.value >= 0 || instruction_.category == ZYDIS_CATEGORY_PUSH);
  if (!is_live) add_live_stack_check(code_, memory, is_store, other_, give_up_);
  return shadow_of(memory);
}

void ShadowOperands::load(const Operand& source, ir::Value place) {
  if (source.is_memory()) return code_.move(bits_, place);
  code_.move(bits_, 0);
  if (source.is_immediate()) return;
  const ir::Label clean = code_.label();
  code_.jump_if_none(kDirtySlots.part(4), slot_bit(slot_of(source.reg)), clean);
  code_.move(bits_, place);
  code_.bind(clean);
}

// With each byte's low bit set and the reserved value taken off, no byte may be 0. Every other is even and
// so at least 2.
void ShadowOperands::give_up_if_reserved() {
  constexpr ir::Value kOnes = MYLNA_MEMCHECK_STATE(each_byte_one);
  code_.move(other_, bits_);
  code_.bit_or(other_, kOnes);
  code_.bit_xor(other_, MYLNA_MEMCHECK_STATE(each_byte_escaped));
  code_.shift_right(other_, 1);
  code_.subtract(other_, kOnes);
  code_.jump_if_any(MYLNA_MEMCHECK_STATE(each_byte_sign), other_, give_up_);
}

void ShadowOperands::give_up_if_shared(int size) {
  constexpr ir::Value kHasSiblings = MYLNA_MEMCHECK_STATE(has_siblings);
  if (!shared_words::may_be_atomic(instruction_)) return;
  if (size > 8) return code_.jump_if(kHasSiblings, Condition::kNotEqual, 0, give_up_);
  const ir::Label alone = code_.label();
  code_.jump_if(kHasSiblings, Condition::kEqual, 0, alone);
  // Neither all ones nor all zeros.
  code_.load_address(other_, ir::memory_at(bits_, 1));
  code_.jump_if(other_.part(size), Condition::kAbove, 1, give_up_);
  code_.bind(alone);
}

void ShadowOperands::set_dirty(const Operand& reg, bool dirty) {
  set_slots_dirty(code_, slot_bit(slot_of(reg.reg)), dirty);
}

}  // namespace mylna::memcheck
