#include "translate/translator.h"

#include <algorithm>

#include "guest/borrowing.h"
#include "guest/chaos.h"
#include "guest/layout.h"
#include "guest/memory.h"
#include "translate/changing_code.h"

namespace mylna::translate {

using tool::Version;
using x86::HostCode;
using x86::Instruction;

namespace {

constexpr std::size_t kDefaultCacheBytes = 1 * kGiB;
constexpr std::size_t kSmallestCacheBytes = 512 * kKiB;

Translator* the_translator;

std::size_t cache_bytes(const options::Options& options) {
  return options.code_cache_size == 0 ? kDefaultCacheBytes
                                      : std::clamp(options.code_cache_size, kSmallestCacheBytes, 2 * kGiB);
}

// Does what a call entry would.
void complete_call(guest::Thread& thread) {
  guest::Frame& frame = *++thread.frame_top;
  frame.host_return = *pointer_to<HostCode>(thread.sp());
  frame.marked_sp = thread.gpr(x86::kRsp) += 8;
}

}  // namespace

Translator::Translator(tool::Process& process, Trampolines::Dispatch dispatch, tool::Helper special)
    : process_(process),
      cache_(cache_bytes(process.options)),
      trampolines_(cache_.code(), dispatch, cache_.records()),
      services_{process,        cache_,        trampolines_,      liveness_, expectations_, on_link,
                on_lazy_branch, on_stale_code, on_patching_store, special,   on_surprise},
      passes_(ir::passes_without(process.options.disabled_passes)) {
  the_translator = this;
  cache_.keep_emitted();
}

CodeWindow Translator::window_at(Address pc) const {
  CodeWindow window{{pc, pc}};
  auto mapping = process_.space.find(pc);
  if (!mapping || !mapping->allows(PROT_EXEC)) return window;
  window = {mapping->range, mapping->is_changeable(), mapping->may_have_alias()};
  window.trusted =
      mapping->kind == guest::Mapping::Kind::kModule && !window.changeable && !mapping->was_unprotected;
  // An instruction may straddle two mappings.
  if (window.range.end - pc < x86::kMaxInstructionLength) {
    mapping = process_.space.find(window.range.end);
    if (mapping && mapping->allows(PROT_EXEC)) {
      window = {{window.range.start, mapping->range.end},
                window.changeable || mapping->is_changeable(),
                window.aliased || mapping->may_have_alias()};
    }
  }
  return window;
}

HostCode Translator::resumption_at(const Block* block) const {
  return block == nullptr ? nullptr : guest::resumption(cache_.at(block->start), block->borrowed);
}

void Translator::on_link(guest::Thread& thread, const tool::Site& site) {
  Translator& self = *the_translator;
  thread.save_extended_state();
  Link& link = *self.cache_.records().at<Link>(thread.site);
  if (guest::chaos::enabled && guest::chaos::once_in(64)) guest::chaos::delay();
  {
    const std::lock_guard lock(self.mutex_);
    if (const Block* block = self.connect(link); block != nullptr) {
      thread.resume = self.resumption_at(block);
      return;
    }
  }
  const bool is_call = link.entry == Entry::kDirectCall;
  if (is_call) complete_call(thread);
  thread.redirect(site.pc);
  thread.resume = self.entry(thread, site.pc, is_call ? Version::kMain : static_cast<Version>(link.entry));
}

void Translator::on_lazy_branch(guest::Thread& thread, const tool::Site& site) {
  Translator& self = *the_translator;
  thread.save_extended_state();
  auto& lazy = const_cast<LazyCode&>(site.data_as<LazyCode>());
  const std::lock_guard lock(self.mutex_);
  if (lazy.start == 0 && !self.make_lazy_code(lazy, site.pc)) {
    guest::Scratch left = lazy.scratch;
    left.borrowed = false;  // the dispatcher has seen to that
    thread.put_back(left);
    thread.redirect(site.pc);
    return;
  }
  x86::Emitter::set_target(site.resume, self.cache_.at(lazy.start));
  thread.resume = guest::resumption(self.cache_.at(lazy.start), lazy.scratch.borrowed);
}

void Translator::on_stale_code(guest::Thread& thread, const tool::Site& site) {
  thread.save_extended_state();
  const std::lock_guard lock(the_translator->mutex_);
  the_translator->retire(site.data_as<Range>());
  thread.redirect(site.pc);
}

// The block is left before the store, as at a fault.
void Translator::on_patching_store(guest::Thread& thread, const tool::Site& site) {
  Translator& self = *the_translator;
  thread.save_extended_state();
  self.process_.tool->on_block_abandoned(thread,
                                         self.abandoned_at(thread, site.data_as<PatchingStore>().host_pc));
  const std::lock_guard lock(self.mutex_);
  self.patching_stores_.insert(site.pc);
  self.retire_blocks({Range::sized(site.pc, 1)});
  thread.redirect(site.pc);
}

// The thread goes on in the old block, which has a way to any target.
void Translator::on_surprise(guest::Thread& thread, const tool::Site& site) {
  Translator& self = *the_translator;
  thread.save_extended_state();
  const std::lock_guard lock(self.mutex_);
  // A stored block expects the slot to be bound already.
  if (self.cache_.is_restored(site) && self.forgiven_surprises_.insert(site.pc).second) return;
  self.expectations_.note_surprise(site.pc);
  self.retire_blocks({Range::sized(site.pc, 1)});
}

HostCode Translator::entry(guest::Thread& thread, Address pc, Version version) {
  const auto kind = static_cast<Entry>(version);
  if (const Block* known = blocks_.find(pc, kind); known != nullptr && cache_.has_room_for_stub())
    return resumption_at(known);
  thread.save_extended_state();
  for (;;) {
    {
      const std::lock_guard lock(mutex_);
      if (cache_.has_room()) {
        // The room may run out even so, if the new block is outdated at once.
        const Block* block = find_or_build(pc, kind, true);
        if (block != nullptr || cache_.has_room()) return resumption_at(block);
      }
    }
    const guest::StoppedWorld stopped(process_.world, thread);
    if (!cache_.has_room()) flush(thread);
  }
}

void Translator::add_chained_entry(Address pc, bool is_call) {
  const std::lock_guard lock(mutex_);
  if (!cache_.has_room() || window_at(pc).range.empty()) return;
  BranchTables::Slot& slot = branch_tables_.slot_for_new_stub(pc, is_call);
  HostCode start = cache_.code().here();
  const CodeWindow none;
  BlockEmitter emitter(services_, none, {}, true);
  connect(is_call ? emitter.emit_chained_call_entry(pc, slot) : emitter.emit_chained_jump_entry(pc, slot));
  slot = start;
}

void Translator::complete_branch(guest::Thread& thread, SpecialSite site) {
  if (site == kUnknownReturn) {
    counters_.unknown_returns.store(counters_.unknown_returns + 1, std::memory_order_relaxed);
    thread.regs.rip = guest::read<Address>(thread.sp()).value_or(0);
    thread.calls.follow_return(thread.sp());
    thread.gpr(x86::kRsp) += 8;
  } else if (site != kInterrupted) {
    thread.save_extended_state();
    if (site == kUnknownCall) complete_call(thread);
    thread.regs.rip = thread.branch_target;
    add_chained_entry(thread.regs.rip, site == kUnknownCall);
  }
}

tool::Abandoned Translator::abandoned_at(const guest::Thread& thread, Address host_pc) const {
  const CodeCache::Note note = cache_.note_at(host_pc);
  return {note.data, thread.spill[note.held]};
}

void Translator::invalidate(Range range) {
  guest::chaos::perturb();
  const std::lock_guard lock(mutex_);
  retire_changed(range);
}

void Translator::reinstrument(Range range) {
  const std::lock_guard lock(mutex_);
  retire(range);
}

void Translator::forget(Range range) {
  const std::lock_guard lock(mutex_);
  interceptions_.erase(interceptions_.lower_bound(range.start), interceptions_.lower_bound(range.end));
  retire_changed(range);
}

void Translator::intercept(Address pc, const tool::Interception& interception) {
  const std::lock_guard lock(mutex_);
  interceptions_[pc] = interception;
  retire(Range::sized(pc, 1));
  if (StoredText* text = text_at(pc); text != nullptr && std::exchange(text->is_storable, false))
    retire(text->range);  // which stubs its stored blocks pass over is not known
}

bool Translator::return_through_dispatcher(guest::Thread& thread) {
  // Only an interception's helper is called from a block. Those follow the trampolines, of which this is the
  // last.
  HostCode& return_address = static_cast<HostCode*>(thread.host_sp)[-1];
  if (return_address < reinterpret_cast<HostCode>(trampolines_.enter)) return false;
  return_address = trampolines_.function_done;
  thread.redirect(return_instruction_);
  return true;
}

void Translator::flush(guest::Thread& thread) {
  const guest::StoppedWorld stopped(process_.world, thread);
  process_.world.for_each_thread([](guest::Thread& each) { each.calls.forget_host_code(); });
  guest::CallStack::forget_parked_host_code();
  process_.tool->on_code_flushed();
  stop_storing();
  branch_tables_.clear();
  blocks_.clear();
  cache_.clear();
  ++counters_.flushes;
}

}  // namespace mylna::translate
