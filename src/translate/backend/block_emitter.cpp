#include "translate/backend/block_emitter.h"

#include "guest/borrowing.h"
#include "translate/backend/lowering.h"
#include "translate/polling.h"

namespace mylna::translate {

using x86::Condition;
using x86::HostCode;
using x86::Instruction;

BlockEmitter::BlockEmitter(const EmitterServices& services, const CodeWindow& window,
                           std::span<const Instruction> instructions, bool borrowed)
    : ScratchState(services.cache, borrowed),
      services_(services),
      window_(window),
      instructions_(instructions) {
  flags_live_.fill(-1);
  if (!instructions.empty()) begin(instructions.front());
}

void BlockEmitter::begin(const Instruction& instruction) {
  pc_ = instruction.pc;
  mark();
}

bool BlockEmitter::flags_live_at(std::size_t index) {
  if (flags_live_[index] < 0)
    flags_live_[index] = services_.liveness.live_in_block(window_, instructions_, index) ? 1 : 0;
  return flags_live_[index] != 0;
}

x86::Replay BlockEmitter::make_replay(const Instruction& instruction) {
  x86::Replay replay = nullptr;
  out_of_line([&] { replay = x86::emit_replay(code_, instruction); });
  return replay;
}

bool BlockEmitter::is_closed_loop() const {
  return !services_.always_poll && !window_.changeable && is_sweep(instructions_);
}

void BlockEmitter::emit_poll(bool keeps_flags) {
  static const std::int32_t poll = guest::Thread::poll_offset();
  if (!may_poll_) return;
  // A load is cheaper: a store in a tight loop keeps the loop's own stores from merging.
  const x86::Place page{.offset = poll, .size = 4, .segment = x86::Segment::kFs};
  keeps_flags ? code_.put_move(page, x86::Place::of(x86::kRax)) : code_.put_test(page, x86::kRax);
}

bool BlockEmitter::needs_poll(const ir::Region& region) const {
  const auto last_target = expectation_ ? std::optional(expectation_->target) : std::nullopt;
  return services_.always_poll || (may_repeat(instructions_, last_target) && !region.is_closed_loop());
}

void BlockEmitter::enter(const ir::Region& region, std::uint64_t needs) {
  needs_ = needs;
  promised_ = static_cast<std::uint32_t>(needs);
  if (scratch_.flags && !flags_live_at(0)) {
    scratch_.flags = false;
    mark();
  }
  restore_all();
  if (window_.changeable) return;  // its check has polled, and no link may pass over that
  past_guard_ = code_.here();
  if (needs_poll(region)) emit_poll(flags_live_at(0));
}

void BlockEmitter::enter_site(const tool::Site& site, HostCode trampoline) {
  // By hand, since there is one of these for every check and exit.
  static const auto slot =
      static_cast<std::int32_t>(guest::Thread::context_offset() + offsetof(guest::Context, site));
  constexpr std::uint32_t kStoreImmediateToFs = 0x2504C764;
  code_.raw(kStoreImmediateToFs);
  code_.raw(slot);
  code_.raw(cache_.records().offset_of(&site) | (scratch_.borrowed ? kBorrowedSite : 0));
  code_.jump(trampoline);
}

HostCode BlockEmitter::emit_stub(const tool::Site& site) {
  if (!cache_.in_cold_area()) {  // it cannot fault, and so needs no mark
    HostCode stub = cache_.cold_position();
    cache_.switch_area();
    enter_site(site, services_.trampolines.helper);
    cache_.switch_area();
    return stub;
  }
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
  link->leaves_text = !window_.trusted || !window_.range.contains(pc);
  HostCode stub = emit_stub(*link);
  link->stub = cache_.offset_of(stub);
  code_.align_for_patching(condition);
  link->resume = code_.jump_if(condition, stub);
  if (entry != Entry::kSecond && !cache_.in_cold_area() && link_count_ < links_.size())
    links_[link_count_++] = link;
  return *link;
}

void BlockEmitter::leave_if(Condition condition, Address pc, tool::Version version) {
  if (scratch_.empty()) return void(link_if(condition, pc, static_cast<Entry>(version), 0));
  divert_if(condition, [&] {
    const std::uint16_t held = std::exchange(held_, 0);
    restore_all();
    held_ = held;
    link_if(Condition::kAlways, pc, static_cast<Entry>(version), 0);
  });
}

LazyCode& BlockEmitter::make_lazy_code(ir::Generator generator, const Instruction& instruction,
                                       bool flags_live) {
  require(held_ == 0, "lazy code would lose the held temporary");
  return *keep(LazyCode{.generator = generator,
                        .instruction = window_.trusted ? nullptr : keep(instruction),
                        .scratch = scratch_,
                        .flags_live = flags_live});
}

void BlockEmitter::branch_lazily_if(Condition condition, LazyCode& lazy) {
  LazyBranch* branch = keep(LazyBranch{{services_.lazy_branch, pc_, nullptr, &lazy}});
  HostCode stub = emit_stub(*branch);
  code_.align_for_patching(condition);
  branch->resume = code_.jump_if(condition, stub);
}

void BlockEmitter::emit(const ir::Region& region) {
  Lowering lowering(*this, region);
  if (window_.changeable) emit_change_check(region);
  enter(region, lowering.lower_first_guard());
  HostCode loop = nullptr;
  Scratch in_loop;
  if (region.is_closed_loop()) {
    lowering.lower(region.preheader_code(), 0, Lowering::kBefore);
    restore_all();
    lowering.prepare_loop();
    code_.align_loop();
    loop = code_.here();
    in_loop = scratch_;
    if (services_.process.tool->interrupts_sweeps()) emit_poll(flags_live_at(0));
  }
  for (std::size_t index = 0; index < instructions_.size(); ++index) {
    const Instruction& instruction = instructions_[index];
    const ir::Region::Node& node = region.node(instruction);
    begin(instruction);
    if (!node.before.operations.empty()) lowering.lower(node.before, index, Lowering::kBefore);
    if (node.target != ir::Region::Node::kOutside) {
      conform(in_loop);
      code_.jump_if(instruction.condition, loop);
    } else if (node.when_taken != nullptr) {
      restore_all();
      branch_lazily_if(instruction.condition, make_lazy_code(node.when_taken, instruction, true));
    } else {
      emit_guest(node.replacement != nullptr ? *node.replacement : instruction);
    }
    if (!node.after.operations.empty()) lowering.lower(node.after, index, Lowering::kAfter);
  }
  if (instructions_.back().falls_through()) {
    release_held();
    restore_all();
    link_if(Condition::kAlways, instructions_.back().next(), Entry::kMain, promised_);
  }
  cache_.end_notes();
}

void BlockEmitter::emit_lazy_code(const ir::Region& region, const LazyCode& lazy) {
  const Instruction& instruction = instructions_.front();
  assume(lazy.scratch);
  flags_live_[0] = lazy.flags_live ? 1 : 0;
  Lowering(*this, region).lower(region.node(instruction).before, 0, Lowering::kBefore);
  if (lazy.after == 0) return leave_if(Condition::kAlways, instruction.target(), tool::Version::kMain);
  conform(lazy.scratch_after);
  code_.jump(cache_.at(lazy.after));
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
  site->resume = services_.trampolines.emit_function_call(code_, pc, cache_.records().offset_of(site));
}

}  // namespace mylna::translate
