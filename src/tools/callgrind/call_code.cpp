#include "tools/callgrind/call_code.h"

#include "guest/memory.h"

namespace mylna::callgrind {
namespace {

using x86::Condition;
using x86::Flow;
using x86::HostCode;
using x86::Instruction;

// Registers that calls and returns seldom pass a value in, since a spill delays it.
constexpr x86::Gpr kEdge = x86::kR11, kOther = x86::kR10, kThird = x86::kR9;
constexpr int kActivationBytes = sizeof(Activation);
constexpr std::uint8_t kRouteLists = 64;

Shared* generating_for;

Address target_of(const CallSite& site, Recorder& recorder) {
  return site.target != 0 ? site.target : recorder.area().target;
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
  block.code().mov(x86::gpr(kEdge), MYLNA_AREA(target));
  code.emit_entry(code.site_of(jump), false);
  block.code().jump(resume);
}

void CallCode::emit_indirect(const Instruction& instruction, bool flags_live) {
  const x86::Gp target = x86::gpr(kEdge);
  const x86::Operand& operand = instruction.operand[0];
  block_.spill(kEdge);
  if (operand.is_memory()) {
    code_.mov(target, block_.address_of(instruction, operand));
    if (const int other = block_.scratch().gprs & ~(1U << kEdge); other != 0)
      block_.restore(x86::Gpr(__builtin_ctz(other)));
  } else {
    code_.mov(target, x86::gpr(operand.reg.index));
  }
  code_.mov(MYLNA_AREA(target), target);

  const Range own = function_.range;
  if (instruction.is_call() || operand.rip_relative) {
    emit_entry(site_of(instruction), flags_live);
  } else if (shared_.settings.options.collect_jumps) {
    block_.call_helper(on_counted_jump, &site_of(instruction));
  } else {
    // Most such jumps are those of a switch.
    if (flags_live) block_.save_flags();
    if (own.start <= INT32_MAX) {
      code_.sub(target, own.start);
    } else {
      code_.mov(target, -own.start);
      code_.add(target, MYLNA_AREA(target));
    }
    code_.cmp(target, std::min<std::uint64_t>(own.size(), INT32_MAX));
    auto& far = block_.branch_lazily_if(Condition::kAboveOrEqual, generate_far_jump);
    block_.restore_all();
    far.resume_point = code_.here();
  }
  block_.emit_guest(instruction);
}

void CallCode::load_total(const x86::Gp& to) {
  code_.mov(to, lane(0));
  for (int index = 1; index < ThreadArea::kLanes; ++index) code_.add(to, lane(index));
}

HostCode CallCode::emit_miss(tool::Helper helper, const void* data, HostCode& back) {
  return block_.out_of_line([&] {
    block_.call_helper(helper, data);
    back = code_.jump(code_.here());
  });
}

// Leaves the edge, or null, in kEdge. For an indirect site, kEdge comes with the target.
void CallCode::emit_edge_lookup(const CallSite& site, HostCode miss) {
  const x86::Gp edge = x86::gpr(kEdge), other = x86::gpr(kOther);
  const auto slots = static_cast<std::int32_t>(site.slot * sizeof(Count));
  if (site.target != 0) {
    code_.mov(other, MYLNA_AREA(plane));
    code_.cmp(first_plane(shared_.code.function_at(site.target).active), 1);
    code_.sbb(edge, edge);  // -1 for an outermost call
    code_.mov(edge, asmjit::x86::ptr(other, edge, 3, slots + 8));
    return;
  }
  code_.mov(other, MYLNA_AREA(plane));
  if (site.buckets == 1) {
    code_.mov(other, x86::at(kOther, slots));
  } else {
    code_.shr(edge.r32(), kRouteShift);
    code_.and_(edge.r32(), site.buckets - 1);
    code_.mov(other, asmjit::x86::ptr(other, edge, 3, slots));
    code_.mov(edge, MYLNA_AREA(target));
  }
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

// Recorder::push, for an edge that the site has taken before. Puts all scratch state back.
void CallCode::emit_entry(const CallSite& site, bool flags_live) {
  if (!shared_.settings.inline_calls || function_.skipped) return block_.call_helper(on_transfer, &site);
  const x86::Gp edge = x86::gpr(kEdge), other = x86::gpr(kOther);
  if (flags_live) block_.save_flags();
  if (site.target != 0) block_.spill(kEdge);
  block_.spill(kOther);
  HostCode back = nullptr;
  HostCode miss = emit_miss(on_transfer, &site, back);
  emit_edge_lookup(site, miss);
  code_.test(edge, edge);
  code_.jump_if(Condition::kEqual, miss);
  code_.mov(other, MYLNA_AREA(top));
  code_.cmp(other, MYLNA_AREA(limit));
  code_.jump_if(Condition::kAboveOrEqual, miss);

  code_.add(other, kActivationBytes);
  code_.mov(MYLNA_AREA(top), other);
  code_.mov(x86::at(kOther, offsetof(Activation, edge)), edge);
  const x86::Mem sp = x86::at(kOther, offsetof(Activation, sp));
  if (site.return_address != 0) {
    code_.lea(edge, x86::at(x86::kRsp, -8));
  } else {
    code_.mov(edge, MYLNA_CONTEXT(frame_top));
    code_.mov(edge, x86::at(kEdge, offsetof(guest::Frame, marked_sp)));
    code_.btr(edge, __builtin_ctzll(guest::Frame::kAnnotated));
  }
  code_.mov(sp, edge);
  code_.mov(edge, x86::at(kOther, offsetof(Activation, edge)));
  code_.add(x86::at(kEdge, offsetof(Edge, count)), 1);
  if (site.target != 0) {
    code_.add(first_plane(shared_.code.function_at(site.target).active), 1);
  } else {
    code_.mov(other, x86::at(kEdge, offsetof(Edge, active)));
    code_.add(x86::at(kOther), 1);
  }
  code_.mov(other, x86::at(kEdge, offsetof(Edge, plane)));
  code_.mov(MYLNA_AREA(plane), other);
  load_total(other);
  code_.sub(x86::at(kEdge, offsetof(Edge, inclusive)), other);
  block_.restore_all();
  x86::Emitter::set_target(back, code_.here());
}

// Recorder::leave, when the return is that of the top activation.
void CallCode::emit_return(bool flags_live) {
  if (!shared_.settings.inline_calls) return block_.call_helper(on_return);
  const x86::Gp edge = x86::gpr(kEdge), other = x86::gpr(kOther), top = x86::gpr(kThird);
  if (flags_live) block_.save_flags();
  for (const x86::Gpr scratch : {kEdge, kOther, kThird}) block_.spill(scratch);
  HostCode back = nullptr;
  code_.mov(top, MYLNA_AREA(top));
  code_.cmp(x86::at(kThird, offsetof(Activation, sp)), x86::reg::rsp);
  code_.jump_if(Condition::kNotEqual, emit_miss(on_return, nullptr, back));
  HostCode close = code_.here();
  code_.mov(edge, x86::at(kThird, offsetof(Activation, edge)));
  load_total(other);
  code_.add(x86::at(kEdge, offsetof(Edge, inclusive)), other);
  code_.mov(other, x86::at(kEdge, offsetof(Edge, active)));
  code_.sub(x86::at(kOther), 1);
  code_.sub(top, kActivationBytes);
  code_.cmp(x86::at(kThird, offsetof(Activation, sp)), x86::reg::rsp);
  code_.jump_if(Condition::kEqual, close);
  code_.mov(MYLNA_AREA(top), top);
  code_.mov(edge, x86::at(kThird, offsetof(Activation, edge)));
  code_.mov(edge, x86::at(kEdge, offsetof(Edge, plane)));
  code_.mov(MYLNA_AREA(plane), edge);
  block_.restore_all();
  x86::Emitter::set_target(back, code_.here());
}

}  // namespace mylna::callgrind
