#include "x86/replay.h"

#include <bit>

#include "x86/emitter.h"

namespace mylna::x86 {
namespace {

namespace ids = asmjit::x86;

void transfer(Emitter& code, const Instruction& instruction, const Operand& operand, Mem place, bool loads) {
  asmjit::InstId id = ids::Inst::kIdMov;
  asmjit::Operand named = gpr(operand.reg.index);
  place.setSize(8);
  if (operand.is(RegisterClass::kVector)) {
    id = instruction.encoding == Encoding::kLegacy ? ids::Inst::kIdMovups : ids::Inst::kIdVmovups;
    named = vector(operand.reg.index, operand.width);
    place.setSize(operand.width);
  } else if (operand.is(RegisterClass::kMask)) {
    id = ids::Inst::kIdKmovq;
    named = ids::k(operand.reg.index);
  } else if (operand.is(RegisterClass::kMmx)) {
    id = ids::Inst::kIdMovq;
    named = ids::mm(operand.reg.index);
  }
  loads ? code.emit(id, named, place) : code.emit(id, place, named);
}

}  // namespace

Replay emit_replay(Emitter& code, const Instruction& instruction) {
  std::uint16_t named = 0;
  for (const Operand& operand : instruction.operands()) {
    if (operand.is_register() && operand.reg.is_gpr()) named |= 1U << operand.reg.index;
  }
  if ((named >> kRsp & 1) != 0) return nullptr;
  // maskmovdqu, whose memory is at rdi, names no general register.
  const Gpr file = (named >> kRdi & 1) != 0 ? kRsi : kRdi;
  const auto place = [file](int index) {
    return at(file, static_cast<int>(sizeof(ReplayFile::Bytes)) * (index + 1));
  };
  const auto start = reinterpret_cast<Replay>(code.here());
  if (file != kRdi) code.mov(gpr(file), reg::rdi);
  if (named != 0) code.push(gpr(std::countr_zero(named)));
  if (instruction.mask != 0) code.kmovq(ids::k(instruction.mask), at(file, offsetof(ReplayFile, mask)));
  // The widest last, since two operands may be parts of one register.
  for (int width = 1; width <= 64; width *= 2) {
    for (int index = 0; index < instruction.operand_count; ++index) {
      const Operand& operand = instruction.operand[index];
      if (operand.is_register() && operand.width == width)
        transfer(code, instruction, operand, place(index), true);
    }
  }
  const Operand* memory = instruction.memory_operand();
  if (memory != nullptr && !memory->hidden) {
    code.copy_with_address(instruction, file);
  } else {
    code.copy_without_segment(instruction);
  }
  if (instruction.operand[0].is_register())
    transfer(code, instruction, instruction.operand[0], place(0), false);
  if (named != 0) code.pop(gpr(std::countr_zero(named)));
  code.ret();
  return start;
}

}  // namespace mylna::x86
