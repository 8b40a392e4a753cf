// The guest's instructions that are no branches. Nearly all are copied as they are.

#include <algorithm>

#include "guest/memory.h"
#include "translate/backend/block_emitter.h"
#include "translate/changing_code.h"
#include "x86/stack_effect.h"
#include "x86/user_mode.h"

namespace mylna::translate {

using x86::Condition;
using x86::Flow;
using x86::Gpr;
using x86::HostCode;
using x86::Instruction;
using x86::Mem;
using x86::Operand;
namespace reg = x86::reg;

namespace {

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

void follow_stack_pointer(guest::Thread& thread, const tool::Site& /*site*/) {
  thread.calls.follow_stack_pointer(thread.previous_sp, thread.sp());
}

// Takes the place of a popf that sets the trap flag. The data is the instruction.
void set_trap_flag(guest::Thread& thread, const tool::Site& site) {
  const auto& instruction = site.data_as<Instruction>();
  std::uint64_t flags = thread.regs.rflags;
  guest::copy_in(&flags, thread.sp(), instruction.operand_size);
  thread.regs.rflags = x86::load_flags(thread.regs.rflags, flags);
  thread.trap_flag = true;
  thread.gpr(x86::kRsp) += instruction.operand_size;
  thread.redirect(instruction.next());
}

// The prefetch opcode with a register operand is a no-operation on Intel, and undefined on AMD.
bool does_nothing_anywhere(const Instruction& instruction) {
  constexpr std::uint8_t kPrefetch = 0x0D;
  if (instruction.mnemonic != ZYDIS_MNEMONIC_NOP) return instruction.mnemonic == ZYDIS_MNEMONIC_ENDBR64;
  const std::uint8_t modrm = instruction.modrm_offset;
  return modrm == 0 || instruction.bytes[modrm - 1] != kPrefetch || instruction.bytes[modrm] >> 6 != 3;
}

// The usual forms of thread-local storage, whose register can become the index.
bool is_simple_segment_operand(const Instruction& instruction, const Operand& operand) {
  return operand.segment != x86::Segment::kFlat && !operand.index && !instruction.address32 &&
         x86::fits_int32(operand.value) &&
         (!operand.reg || (operand.reg.index < x86::kR8 && !operand.reg.is(x86::kRsp)));
}

}  // namespace

bool names_vector_scratch(const Instruction& instruction) {
  if (instruction.category == ZYDIS_CATEGORY_XSAVE || instruction.category == ZYDIS_CATEGORY_XSAVEOPT)
    return true;
  constexpr x86::Register kScratch{x86::RegisterClass::kVector, Scratch::kVector};
  const auto operands = instruction.operands();
  return instruction.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER ||
         instruction.mnemonic == ZYDIS_MNEMONIC_VZEROALL ||
         std::any_of(operands.begin(), operands.end(), [kScratch](const Operand& operand) {
           return operand.reg == kScratch || operand.index == kScratch || operand.size > 64;
         });
}

void BlockEmitter::load_address(Gpr to, const x86::Instruction& instruction, const x86::Operand& operand) {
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

Mem BlockEmitter::address_of(const x86::Instruction& instruction, const x86::Operand& operand) {
  if (operand.segment == x86::Segment::kFlat && x86::fits_int32(operand.value)) {
    return x86::resized(plain_address(instruction, operand), std::min<int>(operand.size, 64));
  }
  const Gpr scratch = spill_any(instruction.gprs_used());
  load_address(scratch, instruction, operand);
  return x86::at(scratch, 0, std::min<int>(operand.size, 64));
}

// No operand can be rewritten, so the instruction runs with the guest's segment base added to its base
// register. A fault must find that register's own value in its spill slot, so a repeat becomes a loop.
void BlockEmitter::copy_with_segment_base(const Instruction& instruction, const Operand& operand) {
  constexpr std::uint8_t kRepeatWhileUnequal = 0xF2, kRepeat = 0xF3, kNoEffect = 0x2E;
  const auto base = x86::Gpr(operand.reg.index);
  const x86::Gpr offset = spill_any(instruction.gprs_used());
  const Scratch outside = scratch_;
  const bool repeats = instruction.repeated && instruction.is_string();
  Instruction once = instruction;
  Condition again = Condition::kAlways;
  for (std::uint8_t& prefix : std::span(once.bytes).first(repeats ? once.prefix_count : 0)) {
    if (prefix != kRepeat && prefix != kRepeatWhileUnequal) continue;
    if (instruction.flags_touched != 0) again = prefix == kRepeat ? Condition::kEqual : Condition::kNotEqual;
    prefix = kNoEffect;
  }
  HostCode loop = code_.here();
  const auto done = repeats ? std::optional(code_.skip_if_rcx_zero()) : std::nullopt;
  code_.mov(x86::gpr(offset),
            operand.segment == x86::Segment::kFs ? MYLNA_CONTEXT(regs.fs_base) : MYLNA_CONTEXT(regs.gs_base));
  spill(base);
  code_.lea(x86::gpr(base), asmjit::x86::ptr(x86::gpr(base), x86::gpr(offset)));
  code_.copy_without_segment(once);
  code_.not_(x86::gpr(offset));
  code_.lea(x86::gpr(base), asmjit::x86::ptr(x86::gpr(base), x86::gpr(offset), 0, 1));
  assume(outside);
  if (!done) return;
  code_.lea(reg::rcx, x86::at(x86::kRcx, -1));
  code_.jump_if(again, loop);
  code_.land(*done);
}

void BlockEmitter::copy_far(const Instruction& instruction, const Operand& operand) {
  restore_flags();
  restore_gprs();
  const Operand& first = instruction.operand[0];
  const bool plain_load = instruction.mnemonic == ZYDIS_MNEMONIC_MOV && first.is(x86::RegisterClass::kGpr) &&
                          first.size >= 4 && !first.is(x86::kRsp) && !operand.reg && !operand.index;
  if (instruction.mnemonic == ZYDIS_MNEMONIC_LEA) {
    code_.mov(x86::gpr(first.reg.index, first.size),
              first.size == 8 ? operand.value : operand.value & ((1LL << 8 * first.size) - 1));
  } else if (plain_load && operand.segment == x86::Segment::kFs &&
             static_cast<std::uint64_t>(operand.value) < 64) {
    // The thread's control block, as for every stack protector. It faults only in a thread that has none,
    // so the result serves as scratch.
    code_.mov(x86::gpr(first.reg.index), MYLNA_CONTEXT(regs.fs_base));
    code_.mov(x86::gpr(first.reg.index, first.size),
              x86::at(x86::Gpr(first.reg.index), static_cast<int>(operand.value), first.size));
  } else if (instruction.modrm_offset == 0 && instruction.mnemonic == ZYDIS_MNEMONIC_MOV) {
    const x86::Mem memory = address_of(instruction, operand);
    const x86::Gp accumulator = x86::gpr(x86::kRax, operand.size);
    operand.written ? code_.mov(memory, accumulator) : code_.mov(accumulator, memory);
  } else if (instruction.modrm_offset == 0 || operand.hidden ||
             operand.index.type == x86::RegisterClass::kVector) {
    copy_with_segment_base(instruction, operand);
  } else if (is_simple_segment_operand(instruction, operand)) {
    const x86::Gpr base = spill_any(instruction.gprs_used());
    code_.mov(x86::gpr(base), operand.segment == x86::Segment::kFs ? MYLNA_CONTEXT(regs.fs_base)
                                                                   : MYLNA_CONTEXT(regs.gs_base));
    code_.copy_with_address(instruction, base, static_cast<std::int32_t>(operand.value),
                            operand.reg ? std::optional(x86::Gpr(operand.reg.index)) : std::nullopt);
  } else {
    const x86::Gpr scratch = spill_any(instruction.gprs_used());
    load_address(scratch, instruction, operand);
    code_.copy_with_address(instruction, scratch);
  }
  restore_gprs();
}

void BlockEmitter::copy(const Instruction& instruction) {
  for (const Operand& operand : instruction.operands()) {
    if (!operand.has_address() || (!operand.rip_relative && operand.segment == x86::Segment::kFlat)) continue;
    if (operand.segment != x86::Segment::kFlat || !x86::fits_int32(operand.value))
      return copy_far(instruction, operand);
    if (instruction.mnemonic == ZYDIS_MNEMONIC_LEA && instruction.operand_size >= 4 && operand.value >= 0) {
      code_.mov(x86::gpr(instruction.operand[0].reg.index, 4), operand.value);
    } else {
      code_.copy_with_address(instruction, static_cast<std::int32_t>(operand.value));
    }
    return;
  }
  code_.bytes(std::span(instruction.bytes).first(instruction.length));
}

void BlockEmitter::emit_guest(const Instruction& instruction) {
  if (services_.before_access != nullptr &&
      (instruction.memory_operand() != nullptr || instruction.flow == Flow::kReturn))
    call_helper(services_.before_access, keep(instruction));
  if (instruction.flow != Flow::kNext) {
    restore_all();
    return emit_transfer(instruction);
  }
  if (does_nothing_anywhere(instruction)) return;
  if (instruction.pops_flags()) {
    restore_all();
    code_.test(x86::at(x86::kRsp, 1, 1), x86::kTrapFlag >> 8);
    divert_if(Condition::kNotEqual, [&] { call_helper(set_trap_flag, keep(instruction)); });
  }
  if (window_.changeable && stores(instruction) && instruction.pc != instructions_.back().pc)
    emit_patch_test(instruction);
  const unsigned overwritten = scratch_.gprs != 0 || scratch_.flags ? instruction.gprs_overwritten() : 0;
  if (!scratch_.empty()) {
    if (instruction.flags_touched != 0) restore_flags();
    if (scratch_.vector && names_vector_scratch(instruction)) restore_vector();
    restore_gprs(instruction.gprs_used() & ~overwritten);
  }
  const bool may_switch_stacks = x86::stack_effect(instruction).kind == x86::StackEffect::Kind::kAnywhere;
  if (may_switch_stacks) code_.mov(MYLNA_CONTEXT(previous_sp), reg::rsp);
  copy(instruction);
  if ((scratch_.gprs & overwritten) != 0) {
    scratch_.gprs &= ~overwritten;
    mark();
  }
  if (may_switch_stacks) call_helper(follow_stack_pointer, nullptr);
}

}  // namespace mylna::translate
