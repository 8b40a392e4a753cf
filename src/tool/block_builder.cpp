#include "tool/block_builder.h"

#include "guest/borrowing.h"
#include "x86/cpu.h"

namespace mylna::tool {
namespace {

using x86::Gpr;
using x86::Mem;
namespace reg = x86::reg;

Mem plain_address(const x86::Instruction& instruction, const x86::Operand& operand) {
  // The address-size prefix does not apply to the slot of a push, pop or leave.
  const bool is_stack_slot = operand.hidden && (operand.reg.is(x86::kRsp) || operand.reg.is(x86::kRbp));
  const int width = instruction.address32 && !is_stack_slot ? 4 : 8;
  const auto offset = static_cast<std::int32_t>(operand.value);
  Mem memory = operand.reg ? asmjit::x86::ptr(x86::gpr(operand.reg.index, width), offset)
                           : asmjit::x86::ptr_abs(static_cast<std::uint64_t>(std::int64_t{offset}));
  if (operand.index.is_gpr())
    memory.setIndex(x86::gpr(operand.index.index, width), __builtin_ctz(operand.scale));
  return memory;
}

constexpr int kTickLanes = std::tuple_size_v<decltype(guest::Context::ticks)>;

Mem tick_lane(int index) {
  return context_slot(offsetof(guest::Context, ticks) + sizeof(std::uint64_t) * index);
}

}  // namespace

Mem context_slot(std::size_t offset, int size) {
  static const std::int32_t base = guest::Thread::context_offset();
  return x86::segment_slot(reg::fs, base + static_cast<std::int32_t>(offset), size);
}

Mem spill_slot(int gpr) { return context_slot(offsetof(guest::Context, spill) + 8 * gpr); }

Mem tool_slot(std::size_t offset, int size) {
  return context_slot(offsetof(guest::Context, tool_state) + offset, size);
}

void BlockBuilder::begin(const x86::Instruction& instruction) {
  pc_ = instruction.pc;
  mark();
}

void BlockBuilder::assume(const Scratch& scratch) {
  scratch_ = scratch;
  mark();
}

void BlockBuilder::spill(Gpr index) {
  require((scratch_.gprs >> index & 1) == 0, "a register is spilled twice");
  code_.mov(spill_slot(index), x86::gpr(index));
  scratch_.gprs |= 1U << index;
  mark();
}

void BlockBuilder::restore(Gpr index) {
  code_.mov(x86::gpr(index), spill_slot(index));
  scratch_.gprs &= ~(1U << index);
  mark();
}

Gpr BlockBuilder::spill_any(std::uint16_t avoid) {
  for (const Gpr index : {x86::kRsi, x86::kRdi, x86::kRdx, x86::kRcx, x86::kRax, x86::kRbx, x86::kRbp,
                          x86::kR8, x86::kR9, x86::kR12}) {
    if (((avoid | scratch_.gprs) >> index & 1) != 0) continue;
    spill(index);
    return index;
  }
  internal_failure("no scratch register is left");
}

void BlockBuilder::save_flags() {
  if (scratch_.flags) return;
  code_.mov(MYLNA_CONTEXT(flags_scratch), reg::rax);
  code_.lahf();
  code_.seto(reg::al);
  code_.mov(MYLNA_CONTEXT(spilled_flags), reg::eax);
  code_.mov(reg::rax, MYLNA_CONTEXT(flags_scratch));
  scratch_.flags = true;
  mark();
}

void BlockBuilder::restore_flags() {
  if (!scratch_.flags) return;
  code_.mov(MYLNA_CONTEXT(flags_scratch), reg::rax);
  code_.mov(reg::eax, MYLNA_CONTEXT(spilled_flags));
  code_.add(reg::al, INT8_MAX);  // overflows if al is 1
  code_.sahf();
  code_.mov(reg::rax, MYLNA_CONTEXT(flags_scratch));
  scratch_.flags = false;
  mark();
}

void BlockBuilder::spill_vector() {
  code_.store_whole_vector(MYLNA_CONTEXT(vector_spill), Scratch::kVector);
  scratch_.vector = true;
  mark();
}

void BlockBuilder::restore_vector() {
  if (!scratch_.vector) return;
  code_.load_whole_vector(Scratch::kVector, MYLNA_CONTEXT(vector_spill));
  scratch_.vector = false;
  mark();
}

void BlockBuilder::restore_gprs() {
  while (scratch_.gprs != 0) restore(Gpr(__builtin_ctz(scratch_.gprs)));
}

void BlockBuilder::restore_all() {
  restore_gprs();
  restore_flags();
  restore_vector();
}

void BlockBuilder::borrow_registers() {
  if (scratch_.borrowed) return;
  const x86::Gp frame = x86::gpr(guest::kFrameRegister), ticks = x86::gpr(guest::kTickRegister);
  code_.mov(MYLNA_CONTEXT(lent_for_frame), frame);
  if (guest::borrows_tick_register) {
    code_.mov(MYLNA_CONTEXT(lent_for_ticks), ticks);
    code_.mov(ticks, tick_lane(0));
    for (int lane = 1; lane < kTickLanes; ++lane) {
      code_.mov(frame, tick_lane(lane));
      code_.lea(ticks, asmjit::x86::ptr(ticks, frame));
    }
  }
  code_.mov(frame, MYLNA_CONTEXT(frame_top));
  scratch_.borrowed = true;
  mark();
}

void BlockBuilder::give_registers_back() {
  if (!scratch_.borrowed) return;
  code_.mov(MYLNA_CONTEXT(frame_top), x86::gpr(guest::kFrameRegister));
  code_.mov(x86::gpr(guest::kFrameRegister), MYLNA_CONTEXT(lent_for_frame));
  if (guest::borrows_tick_register) {
    code_.mov(tick_lane(0), x86::gpr(guest::kTickRegister));
    for (int lane = 1; lane < kTickLanes; ++lane) code_.mov(tick_lane(lane), 0);
    code_.mov(x86::gpr(guest::kTickRegister), MYLNA_CONTEXT(lent_for_ticks));
  }
  scratch_.borrowed = false;
  mark();
}

void BlockBuilder::add_ticks(std::int32_t amount, bool flags_live) {
  if (has_tick_register()) {
    code_.lea(x86::gpr(guest::kTickRegister), x86::at(guest::kTickRegister, amount));
    return;
  }
  static int turn = 0;
  const Mem lane = tick_lane(turn = (turn + 1) % kTickLanes);
  if (!flags_live) return void(code_.add(lane, amount));
  const Gpr sum = spill_any();
  code_.mov(x86::gpr(sum), lane);
  code_.lea(x86::gpr(sum), x86::at(sum, amount));
  code_.mov(lane, x86::gpr(sum));
  restore(sum);
}

void BlockBuilder::add_ticks(Gpr amount) {
  has_tick_register() ? code_.add(x86::gpr(guest::kTickRegister), x86::gpr(amount))
                      : code_.add(tick_lane(0), x86::gpr(amount));
}

void BlockBuilder::load_address(Gpr to, const x86::Instruction& instruction, const x86::Operand& operand) {
  const x86::Gp result = x86::gpr(to);
  const bool registers = operand.reg || operand.index.is_gpr();
  if (operand.segment == x86::Segment::kFlat) {
    registers ? code_.lea(result, plain_address(instruction, operand)) : code_.mov(result, operand.value);
    return;
  }
  const Mem base =
      operand.segment == x86::Segment::kFs ? MYLNA_CONTEXT(regs.fs_base) : MYLNA_CONTEXT(regs.gs_base);
  if (!registers && x86::fits_int32(operand.value)) {
    code_.mov(result, base);
    if (operand.value != 0) code_.lea(result, x86::at(to, static_cast<std::int32_t>(operand.value)));
    return;
  }
  if (operand.reg && !operand.reg.is(to) && !operand.index && !instruction.address32) {
    code_.mov(result, base);
    code_.lea(result, asmjit::x86::ptr(x86::gpr(operand.reg.index), result, 0,
                                       static_cast<std::int32_t>(operand.value)));
    return;
  }
  const Gpr other = spill_any(instruction.gprs_used() | 1U << to);
  registers ? code_.lea(result, plain_address(instruction, operand)) : code_.mov(result, operand.value);
  code_.mov(x86::gpr(other), base);
  code_.lea(result, asmjit::x86::ptr(result, x86::gpr(other)));
  restore(other);
}

Mem BlockBuilder::address_of(const x86::Instruction& instruction, const x86::Operand& operand,
                             std::uint16_t avoid) {
  if (operand.segment == x86::Segment::kFlat && x86::fits_int32(operand.value)) {
    return x86::resized(plain_address(instruction, operand), std::min<int>(operand.size, 64));
  }
  const Gpr scratch = spill_any(avoid | instruction.gprs_used());
  load_address(scratch, instruction, operand);
  return x86::at(scratch, 0, std::min<int>(operand.size, 64));
}

}  // namespace mylna::tool
