#include "tools/memcheck/instrument/inline_moves.h"

#include "tools/memcheck/instrument/shadow_operands.h"
#include "tools/memcheck/shadow/origins.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

using x86::Operand;
using x86::RegisterClass;

struct Move {
  Operand to, from;
  int size;  // a register is filled up with defined zeros

  static constexpr bool kIsStorable = true;
};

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

Address address_in(const guest::Thread& thread, const Operand& memory) {
  return memory.value + (memory.reg ? thread.regs.gpr[memory.reg.index] : 0) +
         (memory.index ? thread.regs.gpr[memory.index.index] * memory.scale : 0);
}

// The shadow has been copied, and is not all defined.
void carry_origin(tool::LeafCall call, const Move& move) {
  guest::Thread& thread = call.thread;
  RegisterShadow& registers = registers_of(thread);
  Origin origin = 0;
  if (move.from.is_memory()) {
    const Address from = address_in(thread, move.from);
    origin = origins::load(thread, from + shadow::defined_prefix(from, move.size));
  } else {
    origin = registers.origin[slot_of(move.from.reg)];
  }
  if (move.to.is_register()) return void(registers.origin[slot_of(move.to.reg)] = origin);
  // From the first undefined byte to the last. The origins of defined bytes are never read.
  const Address to = address_in(thread, move.to);
  Range undefined{to + shadow::defined_prefix(to, move.size), to + move.size};
  while (!undefined.empty() && *shadow::of(undefined.end - 1) == shadow::kDefined) --undefined.end;
  if (!undefined.empty()) origins::store(thread, undefined, origin);
}

void add_move(ir::Sequence& code, ShadowOperands& operands, const Move& move, bool tracks_origins) {
  const ir::Value bits = operands.bits();
  const int piece = std::min(move.size, 8);
  const ir::Value from = operands.place_of(move.from, false), to = operands.place_of(move.to, true);
  for (int offset = 0; offset < move.size; offset += piece) {
    if (move.to.is_memory()) {
      code.move(bits, to.part(piece, offset));
      operands.give_up_if_reserved();
      if (!move.to.is_based_on(x86::kRsp) && !move.to.is_based_on(x86::kRbp))
        operands.give_up_if_shared(move.size);
    }
    operands.load(move.from, from.part(piece, offset));
    if (!move.from.is_immediate() && (move.to.is_memory() || move.from.is_memory())) {
      operands.give_up_if_reserved();
      operands.give_up_if_shared(move.size);
    }
    code.move(to.part(move.to.is_memory() ? piece : 8, offset), bits);
  }
  const auto by_helper = [&] { code.call<carry_origin>(code.region().keep(move)); };
  if (move.to.is_memory()) {
    if (!tracks_origins || move.from.is_immediate()) return;
    const ir::Label done = code.label();
    code.probe(to, move.size, code.out_of_line(done, by_helper));
    return code.bind(done);
  }
  if (move.to.is(RegisterClass::kVector)) {
    const int written = std::max(move.size, 8);
    code.fill(to.part(8, written), static_cast<int>(sizeof(guest::VectorBytes)) - written, 0);
  }
  if (move.size > 8) code.bit_or(bits, to);
  operands.note_written(move.to, [&] {
    if (!tracks_origins) return;
    if (move.from.is_memory()) return by_helper();
    code.move(bits, ShadowOperands::origin_of(move.from));
    code.move(ShadowOperands::origin_of(move.to), bits);
  });
}

}  // namespace

bool add_shadow_move(const Checker& checker, ir::Sequence& code, const x86::Instruction& instruction,
                     ir::Label give_up) {
  const auto move = as_move(instruction);
  if (!move || !is_plain(move->to) || !is_plain(move->from) || instruction.address32 ||
      (move->from.is_immediate() && !move->to.is_memory()))
    return false;
  ShadowOperands operands(code, instruction, give_up);
  add_move(code, operands, *move, checker.options.track_origins);
  return true;
}

}  // namespace mylna::memcheck
