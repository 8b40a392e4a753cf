#include "translate/backend/block_emitter.h"

#include <algorithm>

#include "guest/borrowing.h"
#include "guest/layout.h"
#include "guest/memory.h"
#include "translate/changing_code.h"
#include "translate/polling.h"
#include "x86/stack_effect.h"
#include "x86/user_mode.h"

namespace mylna::translate {

using x86::Condition;
using x86::Flow;
using x86::HostCode;
using x86::Instruction;
using x86::Operand;
namespace reg = x86::reg;

namespace {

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

bool names_vector_scratch(const Instruction& instruction) {
  if (instruction.category == ZYDIS_CATEGORY_XSAVE || instruction.category == ZYDIS_CATEGORY_XSAVEOPT)
    return true;
  constexpr x86::Register kScratch{x86::RegisterClass::kVector, tool::Scratch::kVector};
  const auto operands = instruction.operands();
  return instruction.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER ||
         instruction.mnemonic == ZYDIS_MNEMONIC_VZEROALL ||
         std::any_of(operands.begin(), operands.end(), [kScratch](const Operand& operand) {
           return operand.reg == kScratch || operand.index == kScratch || operand.size > 64;
         });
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

BlockEmitter::BlockEmitter(const EmitterServices& services, const CodeWindow& window,
                           std::span<const Instruction> instructions, tool::Version version, bool borrowed)
    : BlockBuilder(services.cache.code(), services.cache.records(), instructions, version),
      services_(services),
      window_(window) {
  flags_live_.fill(-1);
  scratch_.borrowed = borrowed;
  if (!instructions.empty()) begin(instructions.front());
}

bool BlockEmitter::flags_live_at(std::size_t index) {
  if (flags_live_[index] < 0)
    flags_live_[index] = services_.liveness.live_in_block(window_, instructions_, index) ? 1 : 0;
  return flags_live_[index] != 0;
}

bool BlockEmitter::flags_live_before(const Instruction& instruction) {
  return flags_live_at(&instruction - instructions_.data());
}

bool BlockEmitter::flags_live_after(const Instruction& instruction) {
  return instruction.falls_through() ? flags_live_at(&instruction - instructions_.data() + 1)
                                     : flags_live_before(instruction);
}

void BlockEmitter::mark() { services_.cache.mark({pc_, scratch_, pushed_bytes_}); }

HostCode BlockEmitter::open_cold(Condition condition) {
  require(!services_.cache.in_cold_area(), "cold code has cold code of its own");
  code_.jump_if(condition, services_.cache.cold_position());
  HostCode back = code_.here();
  switch_area();
  mark();
  return back;
}

void BlockEmitter::close_cold(HostCode back, const tool::Scratch& before) {
  code_.jump(back);
  scratch_ = before;
  switch_area();
}

bool BlockEmitter::is_closed_loop() const {
  return !services_.always_poll && !window_.changeable && !services_.process.tool->interrupts_sweeps() &&
         is_sweep(instructions_);
}

void BlockEmitter::emit_poll(bool keeps_flags) {
  static const std::int32_t poll = guest::Thread::poll_offset();
  if (!may_poll_) return;
  // A load is cheaper: a store in a tight loop keeps the loop's own stores from merging.
  const x86::Mem page = x86::segment_slot(reg::fs, poll, 4);
  keeps_flags ? code_.mov(page, reg::eax) : code_.test(page, reg::eax);
}

bool BlockEmitter::needs_poll() const {
  const auto last_target = expectation_ ? std::optional(expectation_->target) : std::nullopt;
  return services_.always_poll || (may_repeat(instructions_, last_target) && !is_closed_loop());
}

void BlockEmitter::enter(std::uint64_t needs) {
  needs_ = needs;
  if (scratch_.flags && !flags_live_at(0)) {
    scratch_.flags = false;
    mark();
  }
  restore_all();
  if (window_.changeable) return;  // its check has polled, and no link may pass over that
  past_guard_ = code_.here();
  if (needs_poll()) emit_poll(flags_live_at(0));
}

void BlockEmitter::enter_site(const tool::Site& site, HostCode trampoline) {
  // By hand, since there is one of these for every check and exit.
  static const auto slot =
      static_cast<std::int32_t>(guest::Thread::context_offset() + offsetof(guest::Context, site));
  constexpr std::uint32_t kStoreImmediateToFs = 0x2504C764;
  code_.raw(kStoreImmediateToFs);
  code_.raw(slot);
  code_.raw(records_.offset_of(&site) | (scratch_.borrowed ? kBorrowedSite : 0));
  code_.jump(trampoline);
}

HostCode BlockEmitter::emit_stub(const tool::Site& site) {
  if (!services_.cache.in_cold_area())
    return out_of_line([&] { enter_site(site, services_.trampolines.helper); });
  const auto over = code_.skip_if(Condition::kAlways);
  HostCode stub = code_.here();
  enter_site(site, services_.trampolines.helper);
  code_.land(over);
  return stub;
}

void BlockEmitter::call_helper(tool::Helper helper, const void* data) {
  restore_all();
  auto* site = keep(tool::Site{helper, pc_, nullptr, data});
  enter_site(*site, services_.trampolines.helper);
  site->resume = guest::resumption(code_.here(), scratch_.borrowed);
}

Link& BlockEmitter::link_if(Condition condition, Address pc, Entry entry, std::uint32_t promised) {
  Link* link = keep(Link{{services_.link, pc}});
  link->promised = promised;
  link->entry = entry;
  link->is_plain_jump = condition == Condition::kAlways;
  link->borrowed = scratch_.borrowed;
  HostCode stub = emit_stub(*link);
  link->stub = services_.cache.offset_of(stub);
  code_.align_for_patching(condition);
  link->resume = code_.jump_if(condition, stub);
  if (entry != Entry::kSecond && !services_.cache.in_cold_area() && link_count_ < links_.size())
    links_[link_count_++] = link;
  return *link;
}

void BlockEmitter::leave_if(Condition condition, Address pc, tool::Version version) {
  const auto leave = [&](Condition when) { link_if(when, pc, static_cast<Entry>(version), 0); };
  if (scratch_.empty()) return leave(condition);
  const auto restore_and_leave = [&] {
    restore_all();
    leave(Condition::kAlways);
  };
  if (condition == Condition::kAlways) return restore_and_leave();
  if (!services_.cache.in_cold_area()) {
    code_.jump_if(condition, out_of_line(restore_and_leave));
    return;
  }
  const tool::Scratch before = scratch_;
  HostCode over = code_.jump_if(Condition(static_cast<int>(condition) ^ 1), code_.here());
  restore_and_leave();
  x86::Emitter::set_target(over, code_.here());
  assume(before);
}

tool::BlockBuilder::LazyBranch& BlockEmitter::branch_lazily_if(Condition condition, Generator generator) {
  LazyBranch* branch = keep(LazyBranch{{services_.lazy_branch, pc_}, generator, nullptr, nullptr, scratch_});
  if (!window_.trusted) branch->data = keep(*std::ranges::find(instructions_, pc_, &Instruction::pc));
  HostCode stub = emit_stub(*branch);
  code_.align_for_patching(condition);
  branch->field = code_.jump_if(condition, stub);
  return *branch;
}

// No operand can be rewritten, so the instruction runs with the guest's segment base added to its base
// register. A fault must find that register's own value in its spill slot, so a repeat becomes a loop.
void BlockEmitter::copy_with_segment_base(const Instruction& instruction, const Operand& operand) {
  constexpr std::uint8_t kRepeatWhileUnequal = 0xF2, kRepeat = 0xF3, kNoEffect = 0x2E;
  const auto base = x86::Gpr(operand.reg.index);
  const x86::Gpr offset = spill_any(instruction.gprs_used());
  const tool::Scratch outside = scratch_;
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
  require(scratch_.gprs == 0 && !scratch_.flags, "a guest instruction would run on scratch values");
  if (services_.before_access != nullptr &&
      (instruction.memory_operand() != nullptr || instruction.flow == Flow::kReturn))
    call_helper(services_.before_access, keep(instruction));
  if (scratch_.vector && (instruction.flow != Flow::kNext || names_vector_scratch(instruction)))
    restore_vector();
  if (instruction.flow != Flow::kNext) return emit_transfer(instruction);
  if (does_nothing_anywhere(instruction)) return;
  if (instruction.pops_flags()) {
    code_.test(x86::at(x86::kRsp, 1, 1), x86::kTrapFlag >> 8);
    code_.jump_if(Condition::kNotEqual, out_of_line([&] { call_helper(set_trap_flag, keep(instruction)); }));
  }
  if (window_.changeable && stores(instruction) && instruction.pc != instructions_.back().pc)
    emit_patch_test(instruction);
  if (x86::stack_effect(instruction).kind != x86::StackEffect::Kind::kAnywhere) return copy(instruction);
  code_.mov(MYLNA_CONTEXT(previous_sp), reg::rsp);
  copy(instruction);
  call_helper(follow_stack_pointer, nullptr);
}

void BlockEmitter::finish() {
  if (!instructions_.back().falls_through()) return;
  restore_all();
  link_if(Condition::kAlways, instructions_.back().next(), Entry::kMain, promised_);
}

void BlockEmitter::emit_breakpoint(Address pc) {
  pc_ = pc;
  call_helper([](guest::Thread& thread, const tool::Site& site) { thread.redirect(site.pc); }, nullptr);
}

void BlockEmitter::emit_interception(Address pc, const tool::Interception& interception) {
  if (services_.always_poll) {  // a debugger sees the function's entry, and not the `ret` that stands for it
    pc_ = pc;
    mark();
    emit_poll(true);
    omit_poll();
    begin(instructions_.front());
  }
  const auto decline = [&] {
    const bool original = interception.fallback == 0 || interception.fallback == pc;
    link_if(Condition::kAlways, original ? pc : interception.fallback,
            original ? Entry::kUnintercepted : Entry::kMain, 0);
  };
  if (interception.helper == nullptr) return decline();
  auto* call = keep(tool::InterceptedCall{interception.data, out_of_line(decline)});
  auto* site = keep(tool::Site{interception.helper, pc, nullptr, call});
  code_.mov(MYLNA_CONTEXT(site), records_.offset_of(site));  // for a debugger that stops at an error
  site->resume = services_.trampolines.emit_function_call(code_, *site);
}

}  // namespace mylna::translate
