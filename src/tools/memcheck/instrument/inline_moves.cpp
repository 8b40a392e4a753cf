#include "tools/memcheck/instrument/inline_moves.h"

#include "tools/memcheck/instrument/register_use.h"
#include "tools/memcheck/instrument/shadow_code.h"
#include "tools/memcheck/instrument/stack_marks.h"
#include "tools/memcheck/shadow/shared_words.h"

namespace mylna::memcheck {
namespace {

using x86::Condition;
using x86::Operand;
using x86::RegisterClass;

struct Move {
  Operand to, from;
  int size;  // a register is filled up with defined zeros
};

bool is_plain(const Operand& operand) {
  if (operand.is(RegisterClass::kVector)) return operand.width == 16 && operand.reg.index < 15;
  if (operand.is_memory()) return operand.segment == x86::Segment::kFlat && x86::fits_int32(operand.value);
  return operand.is_immediate() || (operand.is(RegisterClass::kGpr) && !operand.is(x86::kRsp));
}

std::optional<Move> as_move(const x86::Instruction& instruction) {
  if (instruction.operand_count == 0 || instruction.mask != 0) return std::nullopt;
  const Operand& first = instruction.operand[0];
  const Operand& second = instruction.operand[1];
  Operand top{
      .size = 8, .kind = Operand::Kind::kMemory, .reg = {RegisterClass::kGpr, x86::kRsp}, .hidden = true};
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
      top.value = -8;
      return instruction.operand_size == 8 ? std::optional(Move{top, first, 8}) : std::nullopt;
    case ZYDIS_MNEMONIC_POP:
      return instruction.operand_size == 8 && first.is_register() ? std::optional(Move{first, top, 8})
                                                                  : std::nullopt;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
      if (first.is_register() && first.size < 4) return std::nullopt;
      return Move{first, second, first.is_memory() ? first.size : second.size};
    case ZYDIS_MNEMONIC_MOVSD:
    case ZYDIS_MNEMONIC_MOVSS:
      if (instruction.is_string() || instruction.memory_operand() == nullptr) return std::nullopt;
      [[fallthrough]];
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVUPS:
    case ZYDIS_MNEMONIC_MOVAPS:
    case ZYDIS_MNEMONIC_MOVUPD:
    case ZYDIS_MNEMONIC_MOVAPD:
    case ZYDIS_MNEMONIC_MOVDQU:
    case ZYDIS_MNEMONIC_MOVDQA:
    case ZYDIS_MNEMONIC_VMOVQ:
    case ZYDIS_MNEMONIC_VMOVUPS:
    case ZYDIS_MNEMONIC_VMOVAPS:
    case ZYDIS_MNEMONIC_VMOVDQU:
    case ZYDIS_MNEMONIC_VMOVDQA: return Move{first, second, std::min(first.size, second.size)};
    default: return std::nullopt;
  }
}

ir::Value entry_of(const Operand& operand) {
  static_assert(offsetof(RegisterShadow, dirty) == 0);
  const std::size_t offset =
      operand.is(RegisterClass::kVector)
          ? offsetof(RegisterShadow, vector) + sizeof(guest::VectorBytes) * operand.reg.index
          : offsetof(RegisterShadow, gpr) + 8 * operand.reg.index;
  return kDirtySlots.part(8, static_cast<int>(offset));
}

ir::Value origin_of(const Operand& operand) {
  return kDirtySlots.part(sizeof(Origin), static_cast<int>(offsetof(RegisterShadow, origin) +
                                                           sizeof(Origin) * slot_of(operand.reg)));
}

class MoveBuilder {
 public:
  MoveBuilder(ir::Sequence& code, const x86::Instruction& instruction, ir::Label give_up, bool tracks_origins)
      : code_(code), instruction_(instruction), give_up_(give_up), tracks_origins_(tracks_origins) {}

  void add(const Move& move) {
    const RegisterUse use = register_use(instruction_);
    jump_if_dirty(code_, use.addresses | (use.inputs & slot_bit(kUpperSlot)), give_up_);
    const int piece = std::min(move.size, 8);
    const ir::Value from = place_of(move.from, false);
    const ir::Value to = place_of(move.to, true);
    for (int offset = 0; offset < move.size; offset += piece) {
      if (move.to.is_memory()) {
        code_.move(bits_, to.part(piece, offset));
        give_up_if_reserved();
        if (!move.to.is_based_on(x86::kRsp) && !move.to.is_based_on(x86::kRbp)) give_up_if_shared(move.size);
      }
      load_source(move.from, from.part(piece, offset));
      if (tracks_origins_ && (move.to.is_memory() || move.from.is_memory())) {
        code_.jump_if(bits_, Condition::kNotEqual, 0, give_up_);  // only helpers find the origins of memory
      } else if (move.to.is_memory() || move.from.is_memory()) {
        give_up_if_reserved();
        give_up_if_shared(move.size);
      }
      code_.move(to.part(move.to.is_memory() ? piece : 8, offset), bits_);
    }
    if (move.to.is_register()) finish_register(move, to);
  }

 private:
  ir::Value place_of(const Operand& operand, bool is_store) {
    if (!operand.is_memory()) return entry_of(operand);
    const ir::Value memory =
        code_.memory_of({operand, x86::Access::Shape::kWhole, instruction_.address32 && !operand.hidden});
    const bool is_live = operand.is_based_on(x86::kRsp) &&
                         (operand.value >= 0 || instruction_.category == ZYDIS_CATEGORY_PUSH);
    if (!is_live) add_live_stack_check(code_, memory, is_store, other_, give_up_);
    return shadow_of(memory);
  }

  void load_source(const Operand& source, ir::Value place) {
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
  void give_up_if_reserved() {
    constexpr ir::Value kOnes = MYLNA_MEMCHECK_STATE(each_byte_one);
    code_.move(other_, bits_);
    code_.bit_or(other_, kOnes);
    code_.bit_xor(other_, MYLNA_MEMCHECK_STATE(each_byte_escaped));
    code_.shift_right(other_, 1);
    code_.subtract(other_, kOnes);
    code_.jump_if_any(MYLNA_MEMCHECK_STATE(each_byte_sign), other_, give_up_);
  }

  // See shared_words.h.
  void give_up_if_shared(int size) {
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

  void finish_register(const Move& move, ir::Value entry) {
    if (move.to.is(RegisterClass::kVector)) {
      const int written = std::max(move.size, 8);
      code_.fill(entry.part(8, written), static_cast<int>(sizeof(guest::VectorBytes)) - written, 0);
    }
    const std::uint64_t slot = slot_bit(slot_of(move.to.reg));
    const ir::Label clean = code_.label(), done = code_.label();
    if (move.size > 8) code_.bit_or(bits_, entry);
    code_.jump_if(bits_, Condition::kEqual, 0, clean);
    set_slots_dirty(code_, slot, true);
    if (tracks_origins_ && move.from.is_register()) {
      code_.move(bits_, origin_of(move.from));
      code_.move(origin_of(move.to), bits_);
    }
    code_.jump(done);
    code_.bind(clean);
    set_slots_dirty(code_, slot, false);
    code_.bind(done);
  }

  ir::Sequence& code_;
  const x86::Instruction& instruction_;
  const ir::Label give_up_;
  const bool tracks_origins_;
  const ir::Value bits_ = code_.temporary(), other_ = code_.temporary();
};

}  // namespace

bool add_shadow_move(const Checker& checker, ir::Sequence& code, const x86::Instruction& instruction,
                     ir::Label give_up) {
  const auto move = as_move(instruction);
  if (!move || !is_plain(move->to) || !is_plain(move->from) ||
      (move->from.is_immediate() && !move->to.is_memory()))
    return false;
  if (checker.dynamic_linker.contains(instruction.pc) || checker.is_nameless_scan(instruction.pc))
    return false;
  MoveBuilder(code, instruction, give_up, checker.options.track_origins).add(*move);
  return true;
}

}  // namespace mylna::memcheck
