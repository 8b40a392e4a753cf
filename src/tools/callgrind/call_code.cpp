#include "tools/callgrind/call_code.h"

#include "guest/borrowing.h"
#include "guest/memory.h"

namespace mylna::callgrind {
namespace {

using x86::Condition;
using x86::Flow;
using x86::HostCode;
using x86::Instruction;

// Registers that calls and returns seldom pass a value in, since a spill delays it.
constexpr x86::Gpr kEdge = x86::kR9, kOther = x86::kR8;
constexpr int kActivationBytes = sizeof(Activation);
constexpr std::uint8_t kRouteLists = 64;

Shared* generating_for;

Address target_of(const CallSite& site, Recorder& recorder) {
  return site.target != 0 ? site.target : recorder.thread()->branch_target;
}

// A request is met in the dispatcher, so the helper has to do the branch itself.
void on_transfer(guest::Thread& thread, const tool::Site& place) {
  const auto& site = place.data_as<CallSite>();
  Recorder& recorder = Recorder::of(thread);
  const Address target = target_of(site, recorder);
  recorder.transfer(site, target);
  if (recorder.requests.empty()) return;
  if (site.return_address != 0) {
    const Address sp = thread.sp() - sizeof(Address);
    if (!guest::write(sp, site.return_address)) return;
    thread.gpr(x86::kRsp) = sp;
    thread.calls.push(site.return_address, sp);
  }
  thread.redirect(target);
}

void on_return(guest::Thread& thread, const tool::Site& /*place*/) {
  Recorder& recorder = Recorder::of(thread);
  recorder.leave();
  if (recorder.requests.empty()) return;
  const auto target = guest::read<Address>(thread.sp());
  if (!target) return;
  thread.calls.follow_return(thread.sp());
  thread.gpr(x86::kRsp) += sizeof(Address);
  thread.redirect(*target);
}

void on_counted_jump(guest::Thread& thread, const tool::Site& place) {
  const auto& site = place.data_as<CallSite>();
  Recorder& recorder = Recorder::of(thread);
  const Address target = target_of(site, recorder);
  site.function->range.contains(target) ? recorder.count_jump(site, target) : on_transfer(thread, place);
}

void restore_flags_from_rax(tool::BlockBuilder& block) {
  block.code().add(x86::reg::al, INT8_MAX);  // overflows if al is 1
  block.code().sahf();
  block.restore(x86::kRax);
}

}  // namespace

CallCode::CallCode(Shared& shared, tool::BlockBuilder& block, Function& function)
    : shared_(shared), block_(block), code_(block.code()), function_(function) {
  generating_for = &shared;
}

const CallSite& CallCode::site_of(const Instruction& instruction) {
  const bool indirect = instruction.flow == Flow::kIndirectCall || instruction.flow == Flow::kIndirectJump;
  const x86::Operand& operand = instruction.operand[0];
  return shared_.code.site(
      {.function = &function_,
       .pc = instruction.pc,
       .return_address = instruction.is_call() ? instruction.next() : 0,
       .target = indirect ? 0 : instruction.target(),
       .buckets = static_cast<std::uint8_t>(!indirect || operand.rip_relative ? 1 : kRouteLists),
       .ends_binding =
           function_.in_interpreter && instruction.flow == Flow::kIndirectJump && operand.is(x86::kR11)});
}

void CallCode::emit_transfer(const Instruction& instruction, const Instruction* stub_jump) {
  if (stub_jump != nullptr) {
    Instruction through_slot = *stub_jump;
    through_slot.pc = instruction.pc;
    through_slot.length = instruction.length;
    through_slot.flow = instruction.is_call() ? Flow::kIndirectCall : Flow::kIndirectJump;
    return emit_indirect(through_slot, block_.flags_live_before(instruction));
  }
  switch (instruction.flow) {
    case Flow::kIndirectCall:
    case Flow::kIndirectJump: return emit_indirect(instruction, block_.flags_live_before(instruction));
    case Flow::kBranch:
      if (function_.range.contains(instruction.target())) break;
      block_.branch_lazily_if(instruction.condition, generate_taken_branch);
      return;
    case Flow::kJump:
    case Flow::kCall:
      if (instruction.is_call() ? instruction.target() == instruction.next()
                                : function_.range.contains(instruction.target()))
        break;
      if (instruction.target() != 0) emit_entry(site_of(instruction), block_.flags_live_before(instruction));
      break;
    case Flow::kReturn: emit_return(block_.flags_live_before(instruction)); break;
    default: break;
  }
  block_.emit_guest(instruction);
}

void CallCode::emit_fall_through(const Instruction& last) {
  emit_entry(shared_.code.site({&function_, last.pc, 0, last.next()}), block_.flags_live_after(last));
}

void CallCode::generate_taken_branch(tool::BlockBuilder& block, const Instruction& branch,
                                     HostCode /*resume*/) {
  CallCode code(*generating_for, block, generating_for->code.function_at(branch.pc));
  code.emit_entry(code.site_of(branch), true);
  block.leave_if(Condition::kAlways, branch.target(), tool::Version::kMain);
}

void CallCode::generate_far_jump(tool::BlockBuilder& block, const Instruction& jump, HostCode resume) {
  CallCode code(*generating_for, block, generating_for->code.function_at(jump.pc));
  const bool flags_live = (block.scratch().gprs >> x86::kRax & 1) != 0;
  if (flags_live) restore_flags_from_rax(block);
  block.restore_gprs();
  code.emit_entry(code.site_of(jump), flags_live);
  block.code().jump(resume);
}

void CallCode::emit_indirect(const Instruction& instruction, bool flags_live) {
  x86::Gpr target = block_.load_branch_target(instruction, kEdge);
  if (instruction.is_call() || instruction.operand[0].rip_relative) {
    block_.restore_gprs();
    emit_entry(site_of(instruction), flags_live);
  } else if (shared_.settings.options.collect_jumps) {
    block_.call_helper(on_counted_jump, &site_of(instruction));
  } else {
    emit_range_check(target, flags_live && !follows_table_addition(instruction));
  }
  block_.emit_guest(instruction);
}

// The flags that the address arithmetic of a switch leaves mean nothing to its cases.
bool CallCode::follows_table_addition(const Instruction& jump) const {
  const auto block = block_.instructions();
  if (function_.module == nullptr || block.size() < 3 || !jump.operand[0].is_register()) return false;
  const Instruction &load = block[block.size() - 3], &sum = block[block.size() - 2];
  return load.mnemonic == ZYDIS_MNEMONIC_MOVSXD && sum.mnemonic == ZYDIS_MNEMONIC_ADD &&
         sum.writes(x86::Gpr(jump.operand[0].reg.index));
}

// Most indirect jumps stay in their function. kEdge is spilled.
void CallCode::emit_range_check(x86::Gpr target, bool flags_live) {
  const x86::Gp offset = x86::gpr(kEdge);
  const Range own = function_.range;
  if (own.start <= INT32_MAX) {
    code_.lea(offset, x86::at(target, -static_cast<std::int32_t>(own.start)));
  }
  block_.borrow_registers();
  if (flags_live) {
    block_.spill(x86::kRax);
    code_.lahf();
    code_.seto(x86::reg::al);
  }
  if (own.start > INT32_MAX) {
    code_.mov(offset, -own.start);
    code_.add(offset, MYLNA_CONTEXT(branch_target));
  }
  code_.cmp(offset, std::min<std::uint64_t>(own.size(), INT32_MAX));
  auto& far = block_.branch_lazily_if(Condition::kAboveOrEqual, generate_far_jump);
  if (flags_live) restore_flags_from_rax(block_);
  block_.restore(kEdge);
  far.resume_point = code_.here();
}

HostCode CallCode::emit_miss(tool::Helper helper, const void* data, HostCode& back) {
  return block_.out_of_line([&] {
    block_.call_helper(helper, data);
    back = code_.jump(code_.here());
  });
}

// Leaves the edge, or null, in kEdge.
void CallCode::emit_direct_lookup(const CallSite& site) {
  const x86::Gp edge = x86::gpr(kEdge);
  code_.cmp(first_plane(shared_.code.function_at(site.target).active), 1);
  code_.sbb(edge, edge);  // -1 for an outermost call
  if (function_.has_contexts) {
    code_.shl(edge, 3);
    code_.add(edge, MYLNA_AREA(plane));
    code_.mov(edge, x86::at(kEdge, (site.slot + 1) * sizeof(Count)));
  } else {
    x86::Mem word = first_plane(site.slot + 1);
    word.setIndex(edge, 3);
    code_.mov(edge, word);
  }
}

// The same for an indirect site. It overwrites kOther.
void CallCode::emit_route_lookup(const CallSite& site, HostCode miss) {
  const x86::Gp edge = x86::gpr(kEdge), other = x86::gpr(kOther);
  if (function_.has_contexts) code_.mov(other, MYLNA_AREA(plane));
  x86::Mem list =
      function_.has_contexts ? x86::at(kOther, site.slot * sizeof(Count)) : first_plane(site.slot);
  if (site.buckets != 1) {
    code_.mov(edge, MYLNA_CONTEXT(branch_target));
    code_.and_(edge.r32(), (site.buckets - 1) << kRouteShift);
    code_.shr(edge.r32(), kRouteShift);
    list.setIndex(edge, 3);
  }
  code_.mov(other, list);
  code_.mov(edge, MYLNA_CONTEXT(branch_target));
  HostCode test = code_.here();
  code_.test(other, other);
  code_.jump_if(Condition::kEqual, miss);
  code_.cmp(edge, x86::at(kOther, offsetof(Route, target)));
  code_.jump_if(Condition::kNotEqual, block_.out_of_line([&] {
    code_.mov(other, x86::at(kOther, offsetof(Route, next)));
    code_.jump(test);
  }));
  code_.mov(edge, x86::at(kOther, offsetof(Route, active)));
  code_.cmp(x86::at(kEdge), 1);
  code_.sbb(edge, edge);
  code_.mov(edge, asmjit::x86::ptr(other, edge, 3, offsetof(Route, edges) + 8));
}

// Recorder::push, for an edge that the site has taken before.
void CallCode::emit_entry(const CallSite& site, bool flags_live) {
  block_.borrow_registers();
  if (!shared_.settings.inline_calls || function_.skipped) return block_.call_helper(on_transfer, &site);
  const x86::Gp edge = x86::gpr(kEdge), other = x86::gpr(kOther);
  if (flags_live) block_.save_flags();
  block_.spill(kEdge);
  block_.spill(kOther);
  HostCode back = nullptr;
  HostCode miss = emit_miss(on_transfer, &site, back);
  site.target != 0 ? emit_direct_lookup(site) : emit_route_lookup(site, miss);
  code_.test(edge, edge);
  code_.jump_if(Condition::kEqual, miss);
  code_.mov(other, MYLNA_AREA(top));
  code_.cmp(other, MYLNA_AREA(limit));
  code_.jump_if(Condition::kAboveOrEqual, miss);

  code_.add(other, kActivationBytes);
  code_.mov(MYLNA_AREA(top), other);
  code_.mov(x86::at(kOther, offsetof(Activation, edge)), edge);
  code_.add(x86::at(kEdge, offsetof(Edge, count)), 1);
  code_.sub(x86::at(kEdge, offsetof(Edge, inclusive)), x86::gpr(guest::kTickRegister));
  if (site.target != 0) {
    code_.add(first_plane(shared_.code.function_at(site.target).active), 1);
  } else {
    code_.mov(edge, x86::at(kEdge, offsetof(Edge, active)));
    code_.add(x86::at(kEdge), 1);
    code_.mov(edge, x86::at(kOther, offsetof(Activation, edge)));
  }
  code_.mov(edge, x86::at(kEdge, offsetof(Edge, plane)));
  code_.mov(MYLNA_AREA(plane), edge);
  if (site.return_address != 0) {
    code_.lea(edge, x86::at(x86::kRsp, -8));
  } else {
    code_.mov(edge, x86::at(guest::kFrameRegister, offsetof(guest::Frame, marked_sp)));
    code_.btr(edge, __builtin_ctzll(guest::Frame::kAnnotated));
  }
  code_.mov(x86::at(kOther, offsetof(Activation, sp)), edge);
  block_.restore_all();
  x86::Emitter::set_target(back, code_.here());
}

// Recorder::leave, when the return is that of the top activation.
void CallCode::emit_return(bool flags_live) {
  block_.borrow_registers();
  if (!shared_.settings.inline_calls) return block_.call_helper(on_return);
  const x86::Gp word = x86::gpr(kEdge);
  const auto compare_top = [&] {
    code_.mov(word, MYLNA_AREA(top));
    code_.cmp(x86::at(kEdge, offsetof(Activation, sp)), x86::reg::rsp);
  };
  if (flags_live) block_.save_flags();
  block_.spill(kEdge);
  HostCode back = nullptr;
  compare_top();
  code_.jump_if(Condition::kNotEqual, emit_miss(on_return, nullptr, back));
  HostCode close = code_.here();
  code_.sub(word, kActivationBytes);
  code_.mov(MYLNA_AREA(top), word);
  code_.mov(word, x86::at(kEdge, kActivationBytes + offsetof(Activation, edge)));
  code_.add(x86::at(kEdge, offsetof(Edge, inclusive)), x86::gpr(guest::kTickRegister));
  code_.mov(word, x86::at(kEdge, offsetof(Edge, active)));
  code_.sub(x86::at(kEdge), 1);
  compare_top();
  code_.jump_if(Condition::kEqual, close);
  code_.mov(word, x86::at(kEdge, offsetof(Activation, edge)));
  code_.mov(word, x86::at(kEdge, offsetof(Edge, plane)));
  code_.mov(MYLNA_AREA(plane), word);
  block_.restore_all();
  x86::Emitter::set_target(back, code_.here());
}

}  // namespace mylna::callgrind
