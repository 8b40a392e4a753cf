// Calls stay real calls and returns real returns, so that the processor predicts them. The guest's
// stack gets the guest's return address; the host's goes into a Frame.

#include "guest/layout.h"
#include "guest/memory.h"
#include "translate/block_emitter.h"

namespace mylna::translate {

using guest::Frame;
using x86::Condition;
using x86::Flow;
using x86::HostCode;
using x86::Instruction;
namespace reg = x86::reg;

namespace {

constexpr int kFrameSize = sizeof(Frame);

bool is_low(Address address) { return address <= INT32_MAX; }

void store_address(x86::Emitter& code, const x86::Mem& to, Address address) {
  if (is_low(address)) {
    code.mov(to, address);
    return;
  }
  code.mov(x86::resized(to, 4), static_cast<std::int32_t>(address));
  code.mov(x86::resized(to, 4, 4), static_cast<std::int32_t>(address >> 32));
}

void jump_unless_equal(x86::Emitter& code, const x86::Mem& value, Address address, HostCode target) {
  code.cmp(is_low(address) ? value : x86::resized(value, 4), static_cast<std::int32_t>(address));
  code.jump_if(Condition::kNotEqual, target);
  if (is_low(address)) return;
  code.cmp(x86::resized(value, 4, 4), static_cast<std::int32_t>(address >> 32));
  code.jump_if(Condition::kNotEqual, target);
}

}  // namespace

// Leaves the low 16 bits in `scratch`, which is spilled.
void BlockEmitter::load_branch_target(const Instruction& instruction, x86::Gpr scratch) {
  const x86::Operand& operand = instruction.operand[0];
  int source = operand.reg.index;
  spill(scratch);
  if (operand.is_memory()) {
    source = scratch;
    code_.mov(x86::gpr(scratch), address_of(instruction, operand));
    if (const int other = scratch_.gprs & ~(1U << scratch); other != 0)
      restore(x86::Gpr(__builtin_ctz(other)));
  }
  code_.mov(MYLNA_CONTEXT(branch_target), x86::gpr(source));
  if (scratch == kJumpScratch) code_.movzx(x86::gpr(scratch, 4), x86::gpr(source, 2));
}

// `scratch` holds the low 16 bits of the branch's target.
x86::Mem BlockEmitter::table_slot(std::int32_t table, x86::Gpr scratch) {
  x86::Mem slot = x86::segment_slot(reg::gs, table);
  if (services_.process.tool->owns_gs()) {
    // The index's upper bits stand in for the segment's base.
    code_.mov(x86::gpr(scratch), guest::kShadowOffset / kBranchTableBytes << 16);
    code_.mov(x86::gpr(scratch, 2), x86::resized(MYLNA_CONTEXT(branch_target), 2));
    slot.resetSegment();
    slot.addOffset(guest::kShadowOffset % kBranchTableBytes);
  }
  slot.setIndex(x86::gpr(scratch), 3);
  return slot;
}

// kCallScratch is spilled.
void BlockEmitter::push_return_address(Address address) {
  if (is_low(address)) {
    code_.push(address);
  } else {
    code_.mov(x86::gpr(kCallScratch), address);
    code_.push(x86::gpr(kCallScratch));
  }
}

void BlockEmitter::emit_call(const Instruction& instruction) {
  const x86::Gp frame = x86::gpr(kCallScratch);
  const bool direct = instruction.flow == Flow::kCall;
  if (!direct) load_branch_target(instruction, kCallScratch);
  if (scratch_.gprs == 0) spill(kCallScratch);
  push_return_address(instruction.next());
  if (direct && instruction.target() == instruction.next()) {  // only to learn its own address
    restore(kCallScratch);
    link_if(Condition::kAlways, instruction.next(), Entry::kMain, promised_);
    return;
  }
  pushed_bytes_ = 8;
  mark();
  code_.mov(frame, MYLNA_CONTEXT(frame_top));
  code_.mov(x86::at(kCallScratch, kFrameSize + offsetof(Frame, marked_sp)), reg::rsp);
  store_address(code_, x86::at(kCallScratch, kFrameSize + offsetof(Frame, return_address)),
                instruction.next());
  code_.lea(frame, x86::at(kCallScratch, kFrameSize));
  code_.mov(MYLNA_CONTEXT(frame_top), frame);
  if (direct) {
    Link& link = link_if(Condition::kAlways, instruction.target(), Entry::kDirectCall, 0);
    link.resume[-1] = 0xE8;
    link.is_plain_jump = false;
  } else {
    code_.movzx(frame.r32(), x86::resized(MYLNA_CONTEXT(branch_target), 2));
    code_.call(table_slot(kCallTable, kCallScratch));
  }
  pushed_bytes_ = 0;
  emit_return_site(instruction);
}

void BlockEmitter::subtract_from_rcx(Address address, x86::Gpr scratch) {
  if (is_low(address)) {
    code_.lea(reg::rcx, x86::at(x86::kRcx, -static_cast<std::int32_t>(address)));
    return;
  }
  code_.mov(tool::context_slot(offsetof(guest::Context, flags_scratch)), x86::gpr(scratch));
  code_.mov(x86::gpr(scratch), -address);
  code_.lea(reg::rcx, asmjit::x86::ptr(reg::rcx, x86::gpr(scratch)));
  code_.mov(x86::gpr(scratch), MYLNA_CONTEXT(flags_scratch));
}

// Reached with the guest's return address still on the stack, and the top frame in kCallScratch.
void BlockEmitter::emit_return_site(const Instruction& call) {
  HostCode unknown = services_.trampolines.unknown_return;
  if (services_.liveness.live_at(window_, call.next())) {
    spill(x86::kRcx);
    code_.mov(reg::rcx, x86::at(x86::kRsp));
    subtract_from_rcx(call.next(), kCallScratch);
    const auto expected = code_.skip_if_rcx_zero();
    code_.mov(reg::rcx, tool::spill_slot(x86::kRcx));
    code_.jump(unknown);
    code_.land(expected);
    restore(x86::kRcx);
  } else {
    jump_unless_equal(code_, x86::at(x86::kRsp), call.next(), unknown);
  }
  code_.lea(x86::gpr(kCallScratch), x86::at(kCallScratch, -kFrameSize));
  code_.mov(MYLNA_CONTEXT(frame_top), x86::gpr(kCallScratch));
  restore(kCallScratch);
  code_.lea(reg::rsp, x86::at(x86::kRsp, 8));
  continuation_ = &link_if(Condition::kAlways, call.next(), Entry::kMain, 0);
}

// A jump through a PLT slot goes where it went before, and can be linked like a direct one.
void BlockEmitter::emit_expected_jump(const Instruction& jump) {
  const x86::Operand& slot = jump.operand[0];
  if (!window_.trusted || !slot.rip_relative || !slot.is_absolute() || !is_low(slot.value) ||
      services_.before_access != nullptr)
    return;
  const auto target = guest::read<Address>(slot.value);
  if (!target || !is_low(*target) || services_.process.tool->owns_gs()) return;
  code_.cmp(address_of(jump, slot), *target);
  link_if(Condition::kEqual, *target, Entry::kMain, promised_);
  // Before lazy binding the slot leads to the entry's own push, and the block is made again afterwards.
  if (*target == jump.next()) call_helper(services_.stale_code, keep(Range{jump.pc, jump.next()}));
}

void BlockEmitter::emit_transfer(const Instruction& instruction) {
  switch (instruction.flow) {
    case Flow::kBranch: link_if(instruction.condition, instruction.target(), Entry::kMain, promised_); break;
    case Flow::kJump: link_if(Condition::kAlways, instruction.target(), Entry::kMain, promised_); break;
    case Flow::kCountBranch: {
      code_.bytes(std::span(instruction.bytes).first(instruction.length - 1));
      code_.raw<std::uint8_t>(2);
      const auto not_taken = code_.skip_if(Condition::kAlways);
      link_if(Condition::kAlways, instruction.target(), Entry::kMain, promised_).is_plain_jump = false;
      code_.land(not_taken);
      break;
    }
    case Flow::kIndirectJump:
      emit_expected_jump(instruction);
      load_branch_target(instruction, kJumpScratch);
      code_.jmp(table_slot(kJumpTable, kJumpScratch));
      scratch_ = {};
      break;
    case Flow::kCall:
    case Flow::kIndirectCall: emit_call(instruction); break;
    case Flow::kReturn:
      if (scratch_.gprs == 0) spill(kCallScratch);
      code_.mov(x86::gpr(kCallScratch), MYLNA_CONTEXT(frame_top));
      code_.push(x86::at(kCallScratch, offsetof(Frame, host_return)));
      code_.ret();
      scratch_ = {};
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

Link& BlockEmitter::emit_call_entry(Address pc) {
  code_.pop(x86::at(kCallScratch, offsetof(Frame, host_return)));
  code_.mov(x86::gpr(kCallScratch), tool::spill_slot(kCallScratch));
  return link_if(Condition::kAlways, pc, Entry::kMain, 0);
}

Link& BlockEmitter::emit_chained_call_entry(Address pc, HostCode next) {
  jump_unless_equal(code_, MYLNA_CONTEXT(branch_target), pc, next);
  code_.mov(x86::gpr(kCallScratch), MYLNA_CONTEXT(frame_top));
  return emit_call_entry(pc);
}

Link& BlockEmitter::emit_chained_jump_entry(Address pc, HostCode next) {
  code_.mov(reg::rcx, MYLNA_CONTEXT(branch_target));
  subtract_from_rcx(pc, x86::kRax);
  const auto found = code_.skip_if_rcx_zero();
  code_.jump(next);
  code_.land(found);
  code_.mov(reg::rcx, tool::spill_slot(x86::kRcx));
  return link_if(Condition::kAlways, pc, Entry::kMain, 0);
}

}  // namespace mylna::translate
