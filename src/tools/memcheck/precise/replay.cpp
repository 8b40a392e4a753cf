#include "tools/memcheck/precise/replay.h"

#include <bit>

namespace mylna::memcheck {
namespace {

using x86::RegisterClass;
namespace ids = asmjit::x86;

void transfer(x86::Emitter& code, const x86::Instruction& instruction, const x86::Operand& operand,
              x86::Mem place, bool loads) {
  asmjit::InstId id = ids::Inst::kIdMov;
  asmjit::Operand reg = x86::gpr(operand.reg.index);
  place.setSize(8);
  if (operand.is(RegisterClass::kVector)) {
    id = instruction.encoding == x86::Encoding::kLegacy ? ids::Inst::kIdMovups : ids::Inst::kIdVmovups;
    reg = x86::vector(operand.reg.index, operand.width);
    place.setSize(operand.width);
  } else if (operand.is(RegisterClass::kMask)) {
    id = ids::Inst::kIdKmovq;
    reg = ids::k(operand.reg.index);
  } else if (operand.is(RegisterClass::kMmx)) {
    id = ids::Inst::kIdMovq;
    reg = ids::mm(operand.reg.index);
  }
  loads ? code.emit(id, reg, place) : code.emit(id, place, reg);
}

}  // namespace

decltype(Plan::replay) emit_replay(tool::BlockBuilder& block, const x86::Instruction& instruction) {
  std::uint16_t named = 0;
  for (const x86::Operand& operand : instruction.operands()) {
    if (operand.is_register() && operand.reg.is_gpr()) named |= 1U << operand.reg.index;
  }
  if ((named >> x86::kRsp & 1) != 0) return nullptr;
  // maskmovdqu, whose memory is at rdi, names no general register.
  const x86::Gpr file = (named >> x86::kRdi & 1) != 0 ? x86::kRsi : x86::kRdi;
  const auto place = [file](int index) {
    return x86::at(file, static_cast<int>(sizeof(guest::VectorBytes)) * (index + 1));
  };
  x86::Emitter& code = block.code();
  return reinterpret_cast<decltype(Plan::replay)>(block.out_of_line([&] {
    if (file != x86::kRdi) code.mov(x86::gpr(file), x86::reg::rdi);
    if (named != 0) code.push(x86::gpr(std::countr_zero(named)));
    if (instruction.mask != 0)
      code.kmovq(ids::k(instruction.mask), x86::at(file, offsetof(ReplayFile, mask)));
    // The widest last, since two operands may be parts of one register.
    for (int width = 1; width <= 64; width *= 2) {
      for (int index = 0; index < instruction.operand_count; ++index) {
        const x86::Operand& operand = instruction.operand[index];
        if (operand.is_register() && operand.width == width)
          transfer(code, instruction, operand, place(index), true);
      }
    }
    const x86::Operand* memory = instruction.memory_operand();
    if (memory != nullptr && !memory->hidden) {
      code.copy_with_address(instruction, file);
    } else {
      code.copy_without_segment(instruction);
    }
    if (instruction.operand[0].is_register())
      transfer(code, instruction, instruction.operand[0], place(0), false);
    if (named != 0) code.pop(x86::gpr(std::countr_zero(named)));
    code.ret();
  }));
}

}  // namespace mylna::memcheck
