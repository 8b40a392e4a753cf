#include "tools/callgrind/call_code.h"

#include "guest/memory.h"

namespace mylna::callgrind {
namespace {

using x86::Condition;
using x86::Flow;
using x86::Instruction;

constexpr int kActivationBytes = sizeof(Activation);
constexpr std::uint8_t kRouteLists = 64;
constexpr ir::Value kSp = ir::guest_register(x86::kRsp);

Address target_of(const CallSite& site, Recorder& recorder) {
  return site.is_indirect ? recorder.thread()->branch_target : site.target;
}

// Such a call seldom returns. If it does, it enters the next function, which only the dispatcher notices.
bool is_last_call(const CallSite& site) { return site.return_address >= site.function->range.end; }

// A request is met in the dispatcher, so the helper has to do the branch itself. A call that it makes returns
// through the dispatcher too.
void on_transfer(tool::LeafCall call, const CallSite& site) {
  guest::Thread& thread = call.thread;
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

void on_return(tool::LeafCall call) {
  guest::Thread& thread = call.thread;
  Recorder& recorder = Recorder::of(thread);
  recorder.leave();
  if (recorder.requests.empty()) return;
  const auto target = guest::read<Address>(thread.sp());
  if (!target) return;
  thread.calls.follow_return(thread.sp());
  thread.gpr(x86::kRsp) += sizeof(Address);
  thread.redirect(*target);
}

void on_counted_jump(tool::LeafCall call, const CallSite& site) {
  Recorder& recorder = Recorder::of(call.thread);
  const Address target = target_of(site, recorder);
  site.function->range.contains(target) ? recorder.count_jump(site, target) : on_transfer(call, site);
}

void on_loop_out_of_function(tool::LeafCall call) { Recorder::of(call.thread).gather_inline_calls(); }

ir::Value field_at(ir::Value pointer, std::size_t offset) {
  return ir::memory_at(pointer, static_cast<int>(offset));
}
ir::Value edge_of_top(ir::Value frames) { return field_at(frames, offsetof(guest::Frame, tool_data)); }
ir::Value edge_of_next(ir::Value frames) { return edge_of_top(frames).part(8, sizeof(guest::Frame)); }
ir::Value sp_of_top(ir::Value frames) { return field_at(frames, offsetof(guest::Frame, marked_sp)); }

void generate_entry(Shared& shared, ir::Sequence& code, const Instruction& branch);
void generate_slow_return(Shared& shared, ir::Sequence& code, const Instruction& instruction);

class CallCode {
 public:
  CallCode(Shared& shared, ir::Sequence& code, Function& function)
      : shared_(shared), code_(code), function_(function) {}

  const CallSite& site_of(const Instruction& instruction, Address expected = 0);
  void add_indirect(const Instruction& instruction, Address expected = 0);
  void add_entry(const CallSite& site);
  void add_return();
  void add_slow_return();

 private:
  ir::Value edge_field(std::size_t offset) const { return field_at(edge_, offset); }
  void switch_plane(std::size_t field);
  void add_direct_lookup(const CallSite& site, const Function& callee);
  void add_route_lookup(const CallSite& site, ir::Label miss);
  void add_jump_activation(ir::Value frames, ir::Label miss);

  Shared& shared_;
  ir::Sequence& code_;
  Function& function_;
  const ir::Value edge_ = code_.temporary(), other_ = code_.temporary();
};

// For a conditional branch that is taken, or an indirect jump whose target is known to be far.
void generate_entry(Shared& shared, ir::Sequence& code, const Instruction& branch) {
  CallCode calls(shared, code, shared.code.function_at(branch.pc));
  calls.add_entry(calls.site_of(branch));
}

void generate_slow_return(Shared& shared, ir::Sequence& code, const Instruction& instruction) {
  CallCode(shared, code, shared.code.function_at(instruction.pc)).add_slow_return();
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

// Overwrites edge_.
void CallCode::switch_plane(std::size_t field) {
  code_.move(edge_, edge_field(field));
  code_.move(MYLNA_AREA(plane), edge_);
}

void CallCode::add_indirect(const Instruction& instruction, Address expected) {
  const ir::Value target = code_.branch_target(instruction, edge_);
  if (instruction.is_call() || instruction.operand[0].rip_relative)
    return add_entry(site_of(instruction, expected));
  if (shared_.settings.options.collect_jumps) return code_.call<on_counted_jump>(&site_of(instruction));
  // Most indirect jumps stay in their function.
  const Range own = function_.range;
  if (x86::is_low(own.start)) {
    code_.load_address(edge_, ir::memory_at(target, -static_cast<std::int64_t>(own.start)));
  } else {
    code_.move(edge_, -own.start);
    code_.add(edge_, MYLNA_CONTEXT_FIELD(branch_target));
  }
  code_.use_frames();
  const ir::Label done = code_.label();
  code_.jump_if(edge_, Condition::kAboveOrEqual, std::min<std::uint64_t>(own.size(), INT32_MAX),
                code_.lazily<generate_entry>(done));
  code_.bind(done);
}

// Leaves the edge, or null, in edge_. Stores to the edge hold up the guest's loads until their address is
// known, so a predicted branch is better than arithmetic on the count of open calls.
void CallCode::add_direct_lookup(const CallSite& site, const Function& callee) {
  const auto load = [&](Slot slot) {
    if (function_.has_contexts) code_.move(edge_, MYLNA_AREA(plane));
    code_.move(edge_, function_.has_contexts ? in_plane(edge_, slot) : first_plane(slot));
  };
  if (&callee == &function_) return load(site.slot + 1);
  load(site.slot);
  if (!callee.has_contexts)
    return code_.rarely_if(first_plane(callee.active), Condition::kNotEqual, 0, [&] { load(site.slot + 1); });
  const ir::Label outermost = code_.label();
  code_.jump_if(first_plane(callee.active), Condition::kEqual, 0, outermost);
  load(site.slot + 1);
  code_.bind(outermost);
}

// The same for an indirect site. It leaves the address of the callee's count of open calls in other_.
void CallCode::add_route_lookup(const CallSite& site, ir::Label miss) {
  constexpr ir::Value kTarget = MYLNA_CONTEXT_FIELD(branch_target);
  if (function_.has_contexts) code_.move(other_, MYLNA_AREA(plane));
  ir::Value list = function_.has_contexts ? in_plane(other_, site.slot) : first_plane(site.slot);
  if (site.buckets != 1) {
    code_.move(edge_, kTarget);
    code_.bit_and(edge_.part(4), (site.buckets - 1) << kRouteShift);
    code_.shift_right(edge_.part(4), kRouteShift);
    list = list.indexed(edge_, sizeof(Count));
  }
  code_.move(edge_, list);
  code_.move(other_, kTarget);
  const ir::Label test = code_.label();
  code_.bind(test);
  code_.jump_if(edge_, Condition::kEqual, 0, miss);
  code_.jump_if(other_, Condition::kNotEqual, edge_field(offsetof(Route, target)),
                code_.out_of_line(test, [&] { code_.move(edge_, edge_field(offsetof(Route, next))); }));
  code_.move(other_, edge_field(offsetof(Route, active)));
  code_.rarely_if(ir::memory_at(other_), Condition::kNotEqual, 0, [&] { code_.add(edge_, sizeof(Edge*)); });
  code_.move(edge_, edge_field(offsetof(Route, edges)));
}

// Overwrites other_.
void CallCode::add_jump_activation(ir::Value frames, ir::Label miss) {
  code_.move(other_, MYLNA_AREA(top));
  code_.jump_if(other_, Condition::kAboveOrEqual, MYLNA_AREA(limit), miss);
  code_.add(other_, kActivationBytes);
  code_.move(MYLNA_AREA(top), other_);
  code_.move(field_at(other_, offsetof(Activation, edge)), edge_);
  const ir::Value word = edge_;
  code_.move(word, sp_of_top(frames));
  code_.bit_or(word, kHasJumps);
  code_.move(sp_of_top(frames), word);
  code_.shift_left(word, 2);  // drops the marks
  code_.shift_right(word, 2);
  code_.move(field_at(other_, offsetof(Activation, sp)), word);
  code_.move(edge_, field_at(other_, offsetof(Activation, edge)));
}

// Recorder::push, for an edge that the site has taken before. If the branch goes through a slot, edge_ holds
// the target.
void CallCode::add_entry(const CallSite& site) {
  const bool is_call = site.return_address != 0;
  const ir::Value frames = code_.use_frames();
  const auto by_helper = [&] {
    code_.call<on_transfer>(&site);
    if (is_call) code_.move(edge_of_next(frames), 0);
  };
  if (!shared_.settings.inline_calls || function_.skipped || is_last_call(site)) return by_helper();
  const Function* callee = site.target != 0 ? &shared_.code.function_at(site.target) : nullptr;
  const ir::Label done = code_.label(), miss = code_.out_of_line(done, by_helper);
  if (callee != nullptr && site.is_indirect) code_.jump_if(edge_, Condition::kNotEqual, site.target, miss);
  callee != nullptr ? add_direct_lookup(site, *callee) : add_route_lookup(site, miss);
  code_.jump_if_none(MYLNA_AREA(edge_mask), edge_, miss);
  if (is_call) {
    code_.move(edge_of_next(frames), edge_);
  } else {
    add_jump_activation(frames, miss);
    if (callee == nullptr) code_.move(other_, edge_field(offsetof(Edge, active)));
  }
  code_.add(callee != nullptr ? first_plane(callee->active) : ir::memory_at(other_), 1);
  code_.add(edge_field(offsetof(Edge, count)), 1);
  code_.subtract(edge_field(offsetof(Edge, inclusive)), ir::tool_word());
  switch_plane(offsetof(Edge, plane));
  code_.bind(done);
}

// Recorder::leave, when the top frame holds the one call that ends.
void CallCode::add_return() {
  const ir::Value frames = code_.use_frames();
  if (!shared_.settings.inline_calls) return code_.call<on_return>();
  const ir::Label done = code_.label(), slow = code_.lazily<generate_slow_return>(done);
  code_.move(edge_, edge_of_top(frames));
  code_.jump_if(sp_of_top(frames), Condition::kNotEqual, kSp, slow);
  code_.jump_if(edge_, Condition::kEqual, 0, slow);
  code_.move(edge_of_top(frames), 0);
  code_.subtract(first_plane(function_.active), 1);
  code_.add(edge_field(offsetof(Edge, inclusive)), ir::tool_word());
  switch_plane(offsetof(Edge, plane_after));
  code_.bind(done);
}

// The same when the top frame has activations, for its jumps or since its call has been gathered.
void CallCode::add_slow_return() {
  const ir::Value frames = code_.use_frames(), word = edge_;
  const ir::Label next = code_.label(), gathered = code_.label(), done = code_.label();
  const ir::Label miss = code_.out_of_line(done, [&] { code_.call<on_return>(); });
  const auto jump_if_top = [&](Condition condition, ir::Label to) {
    code_.move(word, MYLNA_AREA(top));
    code_.jump_if(field_at(word, offsetof(Activation, sp)), condition, kSp, to);
  };
  const auto close_edge = [&] {
    code_.add(edge_field(offsetof(Edge, inclusive)), ir::tool_word());
    code_.move(word, edge_field(offsetof(Edge, active)));
    code_.subtract(ir::memory_at(word), 1);
  };
  code_.move(word, sp_of_top(frames));
  code_.bit_and(word, ~kHasJumps);
  code_.jump_if(word, Condition::kNotEqual, kSp, miss);
  jump_if_top(Condition::kNotEqual, miss);
  code_.bind(next);
  code_.subtract(word, kActivationBytes);
  code_.move(MYLNA_AREA(top), word);
  code_.move(edge_, field_at(word, kActivationBytes + offsetof(Activation, edge)));
  close_edge();
  jump_if_top(Condition::kEqual, next);

  code_.move(edge_, edge_of_top(frames));
  code_.jump_if(edge_, Condition::kEqual, 0, gathered);
  close_edge();
  code_.move(edge_, edge_of_top(frames));
  code_.move(edge_of_top(frames), 0);
  switch_plane(offsetof(Edge, plane_after));
  code_.jump(done);

  code_.bind(gathered);
  code_.move(word, MYLNA_AREA(top));
  code_.move(edge_, field_at(word, offsetof(Activation, edge)));
  switch_plane(offsetof(Edge, plane));
  code_.bind(done);
}

}  // namespace

void add_transfer(Shared& shared, ir::Region& region, Function& function, const Instruction& branch,
                  const Instruction* stub_jump) {
  ir::Sequence code = region.before(branch);
  CallCode calls(shared, code, function);
  if (stub_jump != nullptr) {
    Instruction through_slot = *stub_jump;
    through_slot.pc = branch.pc;
    through_slot.length = branch.length;
    through_slot.flow = branch.is_call() ? Flow::kIndirectCall : Flow::kIndirectJump;
    region.replace(branch, through_slot);
    return calls.add_indirect(through_slot, region.expected_target(through_slot).value_or(0));
  }
  switch (branch.flow) {
    case Flow::kIndirectCall:
    case Flow::kIndirectJump: calls.add_indirect(branch); break;
    case Flow::kBranch:
      if (!function.range.contains(branch.target())) region.when_taken<generate_entry>(branch);
      break;
    case Flow::kCountBranch:
      // It counts as no call, but the next inline return would take the frame for its own function's.
      if (!function.range.contains(branch.target())) code.call<on_loop_out_of_function>();
      break;
    case Flow::kJump:
    case Flow::kCall:
      if (branch.is_call() ? branch.target() == branch.next() : function.range.contains(branch.target()))
        break;
      if (branch.target() != 0) calls.add_entry(calls.site_of(branch));
      break;
    case Flow::kReturn: calls.add_return(); break;
    default: break;
  }
}

void add_fall_through(Shared& shared, ir::Region& region, Function& function, const Instruction& last) {
  ir::Sequence code = region.after(last);
  CallCode(shared, code, function).add_entry(shared.code.site({&function, last.pc, 0, last.next()}));
}

}  // namespace mylna::callgrind
