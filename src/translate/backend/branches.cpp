// Calls stay real calls and returns real returns, so that the processor predicts them. The guest's
// stack gets the guest's return address; the host's goes into a Frame.
//
// The registers are borrowed at every call, return and indirect jump.

#include "guest/borrowing.h"
#include "guest/layout.h"
#include "translate/backend/block_emitter.h"

namespace mylna::translate {

using guest::Frame;
using guest::kFrameRegister;
using x86::Condition;
using x86::Flow;
using x86::HostCode;
using x86::Instruction;
using x86::is_low;
namespace reg = x86::reg;

namespace {

constexpr int kFrameSize = sizeof(Frame);
constexpr std::uint8_t kCallOpcode = 0xE8;

x86::Mem next_frame(std::size_t field) {
  return x86::at(kFrameRegister, kFrameSize + static_cast<int>(field));
}

void store_upper_half(x86::Emitter& code, const x86::Mem& to, Address address) {
  if (!is_low(address)) code.mov(x86::resized(to, 4, 4), static_cast<std::int32_t>(address >> 32));
}

// Returns the top byte of `address` in the code, if it is low.
HostCode jump_unless_equal(x86::Emitter& code, const x86::Mem& value, Address address, HostCode target) {
  code.long_().cmp(is_low(address) ? value : x86::resized(value, 4), static_cast<std::int32_t>(address));
  HostCode top_byte = code.here() - 1;
  code.jump_if(Condition::kNotEqual, target);
  if (is_low(address)) return top_byte;
  code.cmp(x86::resized(value, 4, 4), static_cast<std::int32_t>(address >> 32));
  code.jump_if(Condition::kNotEqual, target);
  return nullptr;
}

}  // namespace

x86::Gpr BlockEmitter::load_branch_target(const Instruction& instruction, x86::Gpr scratch) {
  const x86::Operand& operand = instruction.operand[0];
  auto holder = x86::Gpr(operand.reg.index);
  spill(scratch);
  if (operand.is_memory()) {
    holder = scratch;
    code_.mov(x86::gpr(scratch), address_of(instruction, operand));
    restore_gprs(~(1U << scratch));
  }
  code_.mov(MYLNA_CONTEXT(branch_target), x86::gpr(holder));
  has_branch_target_ = true;
  return holder;
}

// Unless they are borrowed already, the operand may name them.
void BlockEmitter::borrow_registers_for(const Instruction& indirect_branch) {
  if (!scratch_.borrowed && !has_branch_target_) {
    load_branch_target(indirect_branch, kJumpScratch);
    restore(kJumpScratch);
  }
  borrow_registers();
}

// Spills `scratch`.
x86::Mem BlockEmitter::table_slot(const Instruction& branch, std::int32_t table, x86::Gpr scratch) {
  std::optional<x86::Gpr> holder;
  if (has_branch_target_) {
    spill(scratch);
    const x86::Operand& operand = branch.operand[0];
    if (operand.is_register() && (guest::borrowed_registers() >> operand.reg.index & 1) == 0)
      holder = x86::Gpr(operand.reg.index);
  } else {
    holder = load_branch_target(branch, scratch);
  }
  const x86::Gp index = x86::gpr(scratch);
  const x86::Mem low_bits = x86::resized(MYLNA_CONTEXT(branch_target), 2);
  x86::Mem slot = x86::segment_slot(reg::gs, table - guest::kSegmentBias);
  if (services_.process.tool->owns_gs()) {
    // The index's upper bits stand in for the segment's base.
    code_.mov(index, guest::kShadowOffset / kBranchTableBytes << 16);
    holder&& holder != scratch ? code_.mov(index.r16(), x86::gpr(*holder, 2))
                               : code_.mov(index.r16(), low_bits);
    slot.resetSegment();
    slot.addOffset(guest::kShadowOffset % kBranchTableBytes + guest::kSegmentBias);
  } else {
    holder ? code_.movzx(index.r32(), x86::gpr(*holder, 2)) : code_.movzx(index.r32(), low_bits);
  }
  slot.setIndex(index, 3);
  return slot;
}

void BlockEmitter::push_return_address(Address address) {
  constexpr std::uint8_t kPushImmediate = 0x68;
  code_.raw(kPushImmediate);
  code_.raw(static_cast<std::int32_t>(address));
  store_upper_half(code_, x86::at(x86::kRsp), address);
  pushed_bytes_ = 8;
  mark();
}

// The callee's entry fills in the rest of the frame. This store is the one that finds the call stack full.
void BlockEmitter::begin_frame(Address return_address) {
  code_.put_move(x86::Place::at(kFrameRegister, kFrameSize + offsetof(Frame, return_address)),
                 static_cast<std::int32_t>(return_address));
  store_upper_half(code_, next_frame(offsetof(Frame, return_address)), return_address);
}

void BlockEmitter::emit_direct_call(const Instruction& call, Address target) {
  borrow_registers();
  begin_frame(call.next());
  push_return_address(call.next());
  Link& link = link_if(Condition::kAlways, target, Entry::kDirectCall, 0);
  link.resume[-1] = kCallOpcode;
  link.is_plain_jump = false;
  emit_return_site(call);
}

void BlockEmitter::emit_direct_branch(const Instruction& branch, Address target) {
  if (branch.is_call()) return emit_direct_call(branch, target);
  link_if(Condition::kAlways, target, Entry::kMain, promised_);
}

// The stubs of the table for calls change the flags, so this one completes its frame and then jumps.
void BlockEmitter::emit_call_keeping_flags(const Instruction& call) {
  if (!has_branch_target_) {
    load_branch_target(call, kJumpScratch);
    restore(kJumpScratch);
  }
  begin_frame(call.next());
  push_return_address(call.next());
  HostCode field = code_.jump(code_.here());
  field[-1] = kCallOpcode;
  emit_return_site(call);
  x86::Emitter::set_target(field, code_.here());
  complete_frame();
  code_.jmp(table_slot(call, kJumpTable, kJumpScratch));
  scratch_.gprs = 0;
}

void BlockEmitter::emit_branch_by_table(const Instruction& branch) {
  borrow_registers_for(branch);
  if (!branch.is_call()) {
    code_.jmp(table_slot(branch, kJumpTable, kJumpScratch));
    scratch_.gprs = 0;
    return;
  }
  if (flags_live_at(instructions_.size() - 1)) return emit_call_keeping_flags(branch);
  begin_frame(branch.next());
  const x86::Mem slot = table_slot(branch, kCallTable, kFrameRegister);
  push_return_address(branch.next());
  code_.call(slot);
  scratch_.gprs = 0;
  emit_return_site(branch);
}

// A tool may have made up a branch of its own.
std::optional<Expectation> BlockEmitter::expectation_for(const Instruction& branch) const {
  if (&branch == &instructions_.back()) return expectation_;
  return branch.is_indirect_branch() ? services_.expectations.for_indirect(window_, branch) : std::nullopt;
}

std::optional<Address> BlockEmitter::expected_target(const Instruction& branch) const {
  const auto expectation = expectation_for(branch);
  return expectation ? std::optional(expectation->target) : std::nullopt;
}

void BlockEmitter::emit_call_or_jump(const Instruction& branch) {
  const auto as_written = [&] {
    branch.is_indirect_branch() ? emit_branch_by_table(branch) : emit_direct_branch(branch, branch.target());
  };
  const auto expectation = expectation_for(branch);
  if (!expectation) return as_written();
  code_.cmp(has_branch_target_ ? MYLNA_CONTEXT(branch_target)
                               : asmjit::x86::ptr_abs(expectation->slot, sizeof(Address)),
            expectation->target);
  HostCode surprised = out_of_line([&] {
    call_helper(services_.surprise, nullptr);
    as_written();
  });
  code_.jump_if(Condition::kNotEqual, surprised);
  emit_direct_branch(branch, expectation->target);
}

void BlockEmitter::subtract_from_rcx(Address address) {
  if (is_low(address)) {
    code_.lea(reg::rcx, x86::at(x86::kRcx, -static_cast<std::int32_t>(address)));
    return;
  }
  code_.mov(spill_slot(x86::kRax), reg::rax);
  code_.mov(reg::rax, -address);
  code_.lea(reg::rcx, asmjit::x86::ptr(reg::rcx, reg::rax));
  code_.mov(reg::rax, spill_slot(x86::kRax));
}

// Reached with the guest's return address still on the stack, and the callee's frame still on top.
void BlockEmitter::emit_return_site(const Instruction& call) {
  pushed_bytes_ = 0;
  continuation_ = {};
  HostCode unknown = services_.trampolines.unknown_return;
  if (services_.liveness.live_at(window_, call.next())) {
    spill(x86::kRcx);
    code_.mov(reg::rcx, x86::at(x86::kRsp));
    subtract_from_rcx(call.next());
    const auto expected = code_.skip_if_rcx_zero();
    code_.mov(reg::rcx, spill_slot(x86::kRcx));
    code_.jump(unknown);
    code_.land(expected);
    restore(x86::kRcx);
  } else {
    mark();
    continuation_.check = jump_unless_equal(code_, x86::at(x86::kRsp), call.next(), unknown);
  }
  code_.put_address(x86::Place::of(kFrameRegister), x86::Place::at(kFrameRegister, -kFrameSize));
  code_.put_address(x86::Place::of(x86::kRsp), x86::Place::at(x86::kRsp, 8));
  continuation_.jump = code_.here();
  continuation_.link = &link_if(Condition::kAlways, call.next(), Entry::kMain, 0);
}

void BlockEmitter::emit_transfer(const Instruction& instruction) {
  switch (instruction.flow) {
    case Flow::kBranch: link_if(instruction.condition, instruction.target(), Entry::kMain, promised_); break;
    case Flow::kCountBranch: {
      code_.bytes(std::span(instruction.bytes).first(instruction.length - 1));
      code_.raw<std::uint8_t>(2);
      const auto not_taken = code_.skip_if(Condition::kAlways);
      link_if(Condition::kAlways, instruction.target(), Entry::kMain, promised_).is_plain_jump = false;
      code_.land(not_taken);
      break;
    }
    case Flow::kJump:
    case Flow::kIndirectJump:
    case Flow::kIndirectCall: emit_call_or_jump(instruction); break;
    case Flow::kCall:
      if (instruction.target() != instruction.next()) return emit_call_or_jump(instruction);
      push_return_address(instruction.next());  // only to learn its own address
      link_if(Condition::kAlways, instruction.next(), Entry::kMain, promised_);
      break;
    case Flow::kReturn:
      borrow_registers();
      code_.push(x86::at(kFrameRegister, offsetof(Frame, host_return)));
      code_.ret();
      break;
    case Flow::kTrap:
      copy(instruction);
      pc_ = instruction.next();  // a trap, unlike a fault, is reported there
      mark();
      link_if(Condition::kAlways, instruction.next(), Entry::kMain, 0);
      break;
    default: call_helper(services_.special, keep(instruction)); break;
  }
}

void BlockEmitter::complete_frame() {
  code_.pop(next_frame(offsetof(Frame, host_return)));
  code_.mov(next_frame(offsetof(Frame, marked_sp)), reg::rsp);
  code_.lea(x86::gpr(kFrameRegister), next_frame(0));
}

Joint BlockEmitter::emit_call_entry(Address pc) {
  complete_frame();
  HostCode jump = code_.here();
  Link& link = link_if(Condition::kAlways, pc, Entry::kMain, 0);
  link.leaves_text = false;  // an entry belongs to its function
  return {&link, jump};
}

Link& BlockEmitter::emit_chained_call_entry(Address pc, HostCode next) {
  jump_unless_equal(code_, MYLNA_CONTEXT(branch_target), pc, next);
  code_.mov(x86::gpr(kFrameRegister), spill_slot(kFrameRegister));
  complete_frame();
  return link_if(Condition::kAlways, pc, Entry::kMain, 0);
}

Link& BlockEmitter::emit_chained_jump_entry(Address pc, HostCode next) {
  code_.mov(reg::rcx, MYLNA_CONTEXT(branch_target));
  subtract_from_rcx(pc);
  const auto found = code_.skip_if_rcx_zero();
  code_.jump(next);
  code_.land(found);
  code_.mov(reg::rcx, spill_slot(x86::kRcx));
  return link_if(Condition::kAlways, pc, Entry::kMain, 0);
}

}  // namespace mylna::translate
