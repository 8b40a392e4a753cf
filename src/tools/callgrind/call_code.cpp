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
  return site.is_indirect ? recorder.thread()->branch_target : site.target;
}

// Such a call seldom returns. If it does, it enters the next function, which only the dispatcher notices.
bool is_last_call(const CallSite& site) { return site.return_address >= site.function->range.end; }

// A request is met in the dispatcher, so the helper has to do the branch itself. A call that it makes returns
// through the dispatcher too.
void on_transfer(guest::Thread& thread, const tool::Site& place) {
  const auto& site = place.data_as<CallSite>();
  Recorder& recorder = Recorder::of(thread);
  const Address target = target_of(site, recorder);
  recorder.transfer(site, target);
  if (recorder.requests.empty() && !is_last_call(site)) return;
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

void on_loop_out_of_function(guest::Thread& thread, const tool::Site& /*place*/) {
  Recorder::of(thread).gather_inline_calls();
}

x86::Mem frame_word(std::size_t offset) { return x86::at(guest::kFrameRegister, static_cast<int>(offset)); }
x86::Mem edge_of_top_frame() { return frame_word(offsetof(guest::Frame, tool_data)); }
x86::Mem edge_of_next_frame() { return frame_word(sizeof(guest::Frame) + offsetof(guest::Frame, tool_data)); }
x86::Mem sp_of_top_frame() { return frame_word(offsetof(guest::Frame, marked_sp)); }
x86::Mem edge_field(std::size_t offset) { return x86::at(kEdge, static_cast<int>(offset)); }

// Overwrites kEdge.
void emit_plane_switch(x86::Emitter& code, std::size_t field) {
  code.mov(x86::gpr(kEdge), edge_field(field));
  code.mov(MYLNA_AREA(plane), x86::gpr(kEdge));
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

const CallSite& CallCode::site_of(const Instruction& instruction, Address expected) {
  const bool indirect = instruction.is_indirect_branch();
  const x86::Operand& operand = instruction.operand[0];
  return shared_.code.site(
      {.function = &function_,
       .pc = instruction.pc,
       .return_address = instruction.is_call() ? instruction.next() : 0,
       .target = indirect ? expected : instruction.target(),
       .buckets = static_cast<std::uint8_t>(!indirect || operand.rip_relative ? 1 : kRouteLists),
       .ends_binding =
           function_.in_interpreter && instruction.flow == Flow::kIndirectJump && operand.is(x86::kR11),
       .is_indirect = indirect});
}

void CallCode::emit_transfer(const Instruction& instruction, const Instruction* stub_jump) {
  if (stub_jump != nullptr) {
    Instruction through_slot = *stub_jump;
    through_slot.pc = instruction.pc;
    through_slot.length = instruction.length;
    through_slot.flow = instruction.is_call() ? Flow::kIndirectCall : Flow::kIndirectJump;
    return emit_indirect(through_slot, block_.flags_live_before(instruction),
                         block_.expected_target(through_slot).value_or(0));
  }
  switch (instruction.flow) {
    case Flow::kIndirectCall:
    case Flow::kIndirectJump: return emit_indirect(instruction, block_.flags_live_before(instruction));
    case Flow::kBranch:
      if (function_.range.contains(instruction.target())) break;
      block_.branch_lazily_if(instruction.condition, generate_taken_branch);
      return;
    case Flow::kCountBranch:
      // It counts as no call, but the next inline return would take the frame for its own function's.
      if (!function_.range.contains(instruction.target())) block_.call_helper(on_loop_out_of_function);
      break;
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
  code.emit_entry(code.site_of(jump), flags_live);
  block.code().jump(resume);
}

void CallCode::emit_indirect(const Instruction& instruction, bool flags_live, Address expected) {
  const x86::Gpr target = block_.load_branch_target(instruction, kEdge);
  if (instruction.is_call() || instruction.operand[0].rip_relative) {
    emit_entry(site_of(instruction, expected), flags_live);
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

// Leaves the edge, or null, in kEdge. Stores to the edge hold up the guest's loads until their address is
// known, so a predicted branch is better than arithmetic on the count of open calls.
void CallCode::emit_direct_lookup(const CallSite& site, const Function& callee) {
  const x86::Gp edge = x86::gpr(kEdge);
  const auto load = [&](Slot slot) {
    if (function_.has_contexts) code_.mov(edge, MYLNA_AREA(plane));
    code_.mov(edge, function_.has_contexts ? edge_field(slot * sizeof(Count)) : first_plane(slot));
  };
  if (&callee == &function_) return load(site.slot + 1);
  load(site.slot);
  code_.cmp(first_plane(callee.active), 0);
  if (!callee.has_contexts) return block_.rarely_if(Condition::kNotEqual, [&] { load(site.slot + 1); });
  const auto outermost = code_.skip_if(Condition::kEqual);
  load(site.slot + 1);
  code_.land(outermost);
}

// The same for an indirect site. It leaves the address of the callee's count of open calls in kOther.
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
  code_.mov(edge, list);
  code_.mov(other, MYLNA_CONTEXT(branch_target));
  HostCode test = code_.here();
  code_.test(edge, edge);
  code_.jump_if(Condition::kEqual, miss);
  code_.cmp(other, x86::at(kEdge, offsetof(Route, target)));
  code_.jump_if(Condition::kNotEqual, block_.out_of_line([&] {
    code_.mov(edge, x86::at(kEdge, offsetof(Route, next)));
    code_.jump(test);
  }));
  code_.mov(other, x86::at(kEdge, offsetof(Route, active)));
  code_.cmp(x86::at(kOther), 0);
  block_.rarely_if(Condition::kNotEqual, [&] { code_.add(edge, sizeof(Edge*)); });
  code_.mov(edge, x86::at(kEdge, offsetof(Route, edges)));
}

// Overwrites kOther.
void CallCode::emit_jump_activation(HostCode miss) {
  const x86::Gp other = x86::gpr(kOther);
  code_.mov(other, MYLNA_AREA(top));
  code_.cmp(other, MYLNA_AREA(limit));
  code_.jump_if(Condition::kAboveOrEqual, miss);
  code_.add(other, kActivationBytes);
  code_.mov(MYLNA_AREA(top), other);
  code_.mov(x86::at(kOther, offsetof(Activation, edge)), x86::gpr(kEdge));
  const x86::Gp word = x86::gpr(kEdge);
  code_.mov(word, sp_of_top_frame());
  code_.bts(word, __builtin_ctzll(kHasJumps));
  code_.mov(sp_of_top_frame(), word);
  code_.shl(word, 2);  // drops the marks
  code_.shr(word, 2);
  code_.mov(x86::at(kOther, offsetof(Activation, sp)), word);
  code_.mov(word, x86::at(kOther, offsetof(Activation, edge)));
}

// Recorder::push, for an edge that the site has taken before. For an indirect site kEdge may be spilled
// already; it holds the target if the branch goes through a slot.
void CallCode::emit_entry(const CallSite& site, bool flags_live) {
  const bool is_call = site.return_address != 0;
  const auto call_helper = [&] {
    block_.call_helper(on_transfer, &site);
    if (is_call) code_.mov(edge_of_next_frame(), 0);
  };
  block_.borrow_registers();
  if (!shared_.settings.inline_calls || function_.skipped || is_last_call(site)) return call_helper();
  const Function* callee = site.target != 0 ? &shared_.code.function_at(site.target) : nullptr;
  const x86::Gp edge = x86::gpr(kEdge);
  if (flags_live) block_.save_flags();
  if ((block_.scratch().gprs >> kEdge & 1) == 0) block_.spill(kEdge);
  if (callee == nullptr || !is_call) block_.spill(kOther);
  HostCode back = nullptr;
  HostCode miss = block_.out_of_line([&] {
    call_helper();
    back = code_.jump(code_.here());
  });
  if (callee != nullptr && site.is_indirect) {
    code_.cmp(edge, site.target);
    code_.jump_if(Condition::kNotEqual, miss);
  }
  callee != nullptr ? emit_direct_lookup(site, *callee) : emit_route_lookup(site, miss);
  code_.test(MYLNA_AREA(edge_mask), edge);
  code_.jump_if(Condition::kEqual, miss);
  if (is_call) {
    code_.mov(edge_of_next_frame(), edge);
  } else {
    emit_jump_activation(miss);
    if (callee == nullptr) code_.mov(x86::gpr(kOther), edge_field(offsetof(Edge, active)));
  }
  code_.add(callee != nullptr ? first_plane(callee->active) : x86::at(kOther), 1);
  code_.add(edge_field(offsetof(Edge, count)), 1);
  code_.sub(edge_field(offsetof(Edge, inclusive)), x86::gpr(guest::kTickRegister));
  emit_plane_switch(code_, offsetof(Edge, plane));
  block_.restore_all();
  x86::Emitter::set_target(back, code_.here());
}

// Recorder::leave, when the top frame holds the one call that ends.
void CallCode::emit_return(bool flags_live) {
  block_.borrow_registers();
  if (!shared_.settings.inline_calls) return block_.call_helper(on_return);
  const x86::Gp edge = x86::gpr(kEdge);
  if (flags_live) block_.save_flags();
  block_.spill(kEdge);
  code_.cmp(sp_of_top_frame(), x86::reg::rsp);
  auto& with_jumps = block_.branch_lazily_if(Condition::kNotEqual, generate_slow_return);
  code_.mov(edge, edge_of_top_frame());
  code_.test(edge, edge);
  auto& gathered = block_.branch_lazily_if(Condition::kEqual, generate_slow_return);
  code_.mov(edge_of_top_frame(), 0);
  code_.sub(first_plane(function_.active), 1);
  code_.add(edge_field(offsetof(Edge, inclusive)), x86::gpr(guest::kTickRegister));
  emit_plane_switch(code_, offsetof(Edge, plane_after));
  block_.restore_all();
  with_jumps.resume_point = gathered.resume_point = code_.here();
}

// The same when the top frame has activations, for its jumps or since its call has been gathered.
void CallCode::generate_slow_return(tool::BlockBuilder& block, const Instruction& /*unused*/,
                                    HostCode resume) {
  x86::Emitter& code = block.code();
  const x86::Gp word = x86::gpr(kEdge);
  const auto compare_top = [&] {
    code.mov(word, MYLNA_AREA(top));
    code.cmp(x86::at(kEdge, offsetof(Activation, sp)), x86::reg::rsp);
  };
  const auto close_edge = [&] {
    code.add(edge_field(offsetof(Edge, inclusive)), x86::gpr(guest::kTickRegister));
    code.mov(word, edge_field(offsetof(Edge, active)));
    code.sub(x86::at(kEdge), 1);
  };
  const auto finish = [&](std::size_t plane_field) {
    const tool::Scratch before = block.scratch();
    emit_plane_switch(code, plane_field);
    block.restore_all();
    code.jump(resume);
    block.assume(before);
  };
  HostCode miss = block.out_of_line([&] {
    block.call_helper(on_return);
    code.jump(resume);
  });
  code.mov(word, sp_of_top_frame());
  code.btr(word, __builtin_ctzll(kHasJumps));
  code.cmp(word, x86::reg::rsp);
  code.jump_if(Condition::kNotEqual, miss);
  compare_top();
  code.jump_if(Condition::kNotEqual, miss);
  HostCode next = code.here();
  code.sub(word, kActivationBytes);
  code.mov(MYLNA_AREA(top), word);
  code.mov(word, x86::at(kEdge, kActivationBytes + offsetof(Activation, edge)));
  close_edge();
  compare_top();
  code.jump_if(Condition::kEqual, next);

  code.mov(word, edge_of_top_frame());
  code.test(word, word);
  HostCode if_gathered = code.jump_if(Condition::kEqual, code.here());
  close_edge();
  code.mov(word, edge_of_top_frame());
  code.mov(edge_of_top_frame(), 0);
  finish(offsetof(Edge, plane_after));

  x86::Emitter::set_target(if_gathered, code.here());
  code.mov(word, MYLNA_AREA(top));
  code.mov(word, x86::at(kEdge, offsetof(Activation, edge)));
  finish(offsetof(Edge, plane));
}

}  // namespace mylna::callgrind
