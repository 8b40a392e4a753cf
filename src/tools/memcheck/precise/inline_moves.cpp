#include "tools/memcheck/precise/inline_moves.h"

#include "tools/memcheck/checker.h"
#include "tools/memcheck/instrument/register_use.h"
#include "tools/memcheck/instrument/shadow_code.h"
#include "tools/memcheck/instrument/stack_marks.h"
#include "tools/memcheck/shadow/shared_words.h"

namespace mylna::memcheck {
namespace {

using x86::Condition;
using x86::Mem;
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

Mem entry_of(const Operand& operand) {
  const std::size_t offset =
      operand.is(RegisterClass::kVector)
          ? offsetof(RegisterShadow, vector) + sizeof(guest::VectorBytes) * operand.reg.index
          : offsetof(RegisterShadow, gpr) + 8 * operand.reg.index;
  return tool::tool_slot(offsetof(ThreadState, registers) + offset);
}

class MoveEmitter {
 public:
  MoveEmitter(tool::BlockBuilder& block, const x86::Instruction& instruction, x86::HostCode give_up)
      : block_(block), code_(block.code()), instruction_(instruction) {
    const RegisterUse use = register_use(instruction);
    emit_dirty_test(code_, use.addresses | (use.inputs & slot_bit(kUpperSlot)),
                    [&](Condition dirty) { code_.jump_if(dirty, give_up); });
    bits_ = block.spill_any(instruction.gprs_used());
    other_ = block.spill_any(instruction.gprs_used());
    const tool::Scratch inside = block.scratch();
    const auto over = code_.skip_if(Condition::kAlways);
    give_up_ = code_.here();
    block.restore_gprs();
    code_.jump(give_up);
    code_.land(over);
    block.assume(inside);
  }

  void emit(const Move& move) {
    const int piece = std::min(move.size, 8);
    const Mem from = place_of(move.from, false);
    const Mem to = place_of(move.to, true);
    for (int offset = 0; offset < move.size; offset += piece) {
      if (move.to.is_memory()) {
        load(x86::resized(to, piece, offset));
        give_up_if_reserved();
        if (!move.to.is_based_on(x86::kRsp) && !move.to.is_based_on(x86::kRbp)) give_up_if_shared(move.size);
      }
      load_source(move.from, x86::resized(from, piece, offset));
      if (move.to.is_memory() || move.from.is_memory()) {
        give_up_if_reserved();
        give_up_if_shared(move.size);
      }
      const int stored = move.to.is_memory() ? piece : 8;
      code_.mov(x86::resized(to, stored, offset), x86::gpr(bits_, stored));
    }
    if (move.to.is_register()) finish_register(move, to);
    block_.restore_gprs();
  }

 private:
  Mem place_of(const Operand& operand, bool is_store) {
    if (!operand.is_memory()) return entry_of(operand);
    const Mem memory = block_.address_of(instruction_, operand);
    const bool is_live = operand.is_based_on(x86::kRsp) &&
                         (operand.value >= 0 || instruction_.category == ZYDIS_CATEGORY_PUSH);
    if (!is_live)
      emit_live_stack_check(block_, memory, is_store, other_,
                            [this](Condition failed) { code_.jump_if(failed, give_up_); });
    return shadow_of(memory);
  }

  void load(const Mem& from) {
    from.size() < 4 ? code_.movzx(x86::gpr(bits_, 4), from)
                    : code_.mov(x86::gpr(bits_, static_cast<int>(from.size())), from);
  }

  void load_source(const Operand& source, const Mem& place) {
    if (source.is_memory()) return load(place);
    code_.xor_(x86::gpr(bits_, 4), x86::gpr(bits_, 4));
    if (source.is_immediate()) return;
    code_.test(dirty_half(0), static_cast<std::int32_t>(slot_bit(slot_of(source.reg))));
    const auto clean = code_.skip_if(Condition::kEqual);
    load(place);
    code_.land(clean);
  }

  // With each byte's low bit set and the reserved value taken off, no byte may be 0. Every other is even and
  // so at least 2.
  void give_up_if_reserved() {
    const x86::Gp other = x86::gpr(other_);
    const Mem ones = tool::tool_slot(offsetof(ThreadState, each_byte_one));
    code_.mov(other, x86::gpr(bits_));
    code_.or_(other, ones);
    code_.xor_(other, tool::tool_slot(offsetof(ThreadState, each_byte_escaped)));
    code_.shr(other, 1);
    code_.sub(other, ones);
    code_.test(tool::tool_slot(offsetof(ThreadState, each_byte_sign)), other);
    code_.jump_if(Condition::kNotEqual, give_up_);
  }

  // See shared_words.h.
  void give_up_if_shared(int size) {
    if (!shared_words::may_be_atomic(instruction_)) return;
    code_.cmp(tool::tool_slot(offsetof(ThreadState, has_siblings), 1), 0);
    if (size > 8) return void(code_.jump_if(Condition::kNotEqual, give_up_));
    const auto alone = code_.skip_if(Condition::kEqual);
    // Neither all ones nor all zeros.
    code_.lea(x86::gpr(other_), x86::at(bits_, 1));
    code_.cmp(x86::gpr(other_, size), 1);
    code_.jump_if(Condition::kAbove, give_up_);
    code_.land(alone);
  }

  void finish_register(const Move& move, const Mem& entry) {
    if (move.to.is(RegisterClass::kVector)) {
      const int written = std::max(move.size, 8);
      emit_shadow_fill(block_, x86::resized(entry, 8, written),
                       static_cast<int>(sizeof(guest::VectorBytes)) - written, 0);
    }
    const auto bit = static_cast<std::int32_t>(slot_bit(slot_of(move.to.reg)));
    code_.or_(x86::gpr(bits_), entry);
    const auto clean = code_.skip_if(Condition::kEqual);
    code_.or_(dirty_half(0), bit);
    const auto done = code_.skip_if(Condition::kAlways);
    code_.land(clean);
    code_.and_(dirty_half(0), ~bit);
    code_.land(done);
  }

  tool::BlockBuilder& block_;
  x86::Emitter& code_;
  const x86::Instruction& instruction_;
  x86::Gpr bits_, other_;
  x86::HostCode give_up_;
};

}  // namespace

bool emit_shadow_move(tool::BlockBuilder& block, const x86::Instruction& instruction, x86::HostCode give_up) {
  const auto move = as_move(instruction);
  if (!move || !is_plain(move->to) || !is_plain(move->from) ||
      (move->from.is_immediate() && !move->to.is_memory()))
    return false;
  if (checker().options.track_origins || checker().dynamic_linker.contains(instruction.pc) ||
      checker().is_nameless_scan(instruction.pc))
    return false;
  MoveEmitter(block, instruction, give_up).emit(*move);
  return true;
}

}  // namespace mylna::memcheck
