#include "translate/translator.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/cycle_clock.h"
#include "guest/borrowing.h"
#include "guest/layout.h"
#include "guest/memory.h"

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

std::span<std::atomic<HostCode>> branch_table(std::int32_t offset) {
  return {pointer_to<std::atomic<HostCode>>(guest::kShadowOffset + offset),
          kBranchTableBytes / sizeof(HostCode)};
}

// The jump at `field - 1` becomes these five bytes, in one store that stays within a fetch unit.
void rewrite_jump(HostCode field, std::array<std::uint8_t, 5> bytes) {
  HostCode start = field - 1;
  HostCode word = std::min(start, pointer_to(align_down(address_of(start), 16) + 8));
  std::uint64_t value = 0;
  std::memcpy(&value, word, sizeof value);
  std::memcpy(reinterpret_cast<std::uint8_t*>(&value) + (start - word), bytes.data(), bytes.size());
  asm volatile("movq %1, (%0)" : : "r"(word), "r"(value) : "memory");
}

void point(const Link& link, HostCode target) {
  if (!link.is_plain_jump) return x86::Emitter::set_target(link.resume, target);
  const auto distance = static_cast<std::int32_t>(target - (link.resume + 4));
  std::array<std::uint8_t, 5> bytes{0x0F, 0x1F, 0x44, 0x00, 0x00};  // a nop, if the target follows
  if (distance != 0) {
    bytes[0] = 0xE9;
    std::memcpy(&bytes[1], &distance, sizeof distance);
  }
  rewrite_jump(link.resume, bytes);
}

// Does what a call entry would.
void complete_call(guest::Thread& thread) {
  guest::Frame& frame = *++thread.frame_top;
  frame.host_return = *pointer_to<HostCode>(thread.sp());
  frame.marked_sp = thread.gpr(x86::kRsp) += 8;
}

// A block that neither names the registers nor needs them leaves them as they come, so that a loop which
// names them in some of its blocks does not pass them to and fro.
bool runs_borrowed(std::span<const Instruction> block, bool comes_borrowed) {
  const Instruction& last = block.back();
  const bool names_them = std::any_of(block.begin(), block.end(), [](const Instruction& each) {
    return (each.gprs_used() & guest::borrowed_registers()) != 0;
  });
  if (names_them || last.flow == x86::Flow::kTrap) return false;
  return comes_borrowed || (last.flow >= x86::Flow::kIndirectJump && last.flow <= x86::Flow::kReturn);
}

}  // namespace

Translator::Translator(tool::Process& process, Trampolines::Dispatch dispatch, tool::Helper special)
    : process_(process),
      cache_(cache_bytes(process.options)),
      trampolines_(cache_.code(), dispatch),
      services_{process,        cache_,        trampolines_, liveness_,  on_link,
                on_lazy_branch, on_stale_code, special,      on_surprise} {
  the_translator = this;
  cache_.keep_emitted();
  void* tables = reserve_memory_at(guest::kShadowOffset + kJumpTable, 2 * kBranchTableBytes);
  madvise(tables, 2 * kBranchTableBytes, MADV_POPULATE_WRITE);
  reset_branch_tables();
}

void Translator::reset_branch_tables() {
  for (auto& slot : branch_table(kJumpTable))
    slot.store(trampolines_.unknown_jump, std::memory_order_relaxed);
  for (auto& slot : branch_table(kCallTable))
    slot.store(trampolines_.unknown_call, std::memory_order_relaxed);
}

CodeWindow Translator::window_at(Address pc) const {
  CodeWindow window{{pc, pc}};
  auto mapping = process_.space.find(pc);
  if (!mapping || !mapping->allows(PROT_EXEC)) return window;
  window = {mapping->range, mapping->is_changeable()};
  window.trusted = mapping->kind == guest::Mapping::Kind::kModule && !window.changeable;
  // An instruction may straddle two mappings.
  if (window.range.end - pc < x86::kMaxInstructionLength) {
    mapping = process_.space.find(window.range.end);
    if (mapping && mapping->allows(PROT_EXEC)) {
      window = {{window.range.start, mapping->range.end}, window.changeable || mapping->is_changeable()};
    }
  }
  return window;
}

std::span<const Instruction> Translator::decode_block(const CodeWindow& window, Address pc, Version version) {
  const unsigned asked =
      stepping_ || services_.before_access != nullptr ? 1 : process_.options.max_block_instructions;
  const std::size_t limit = asked == 0 ? decoded_.size() : std::min<std::size_t>(asked, decoded_.size());
  const auto next_interception = interceptions_.upper_bound(pc);
  const Address stop = next_interception == interceptions_.end() ? 0 : next_interception->first;
  std::size_t count = 0;
  while (count < limit && pc != stop && decoder_.decode(window.from(pc), pc, decoded_[count])) {
    const Instruction& instruction = decoded_[count++];
    if (!instruction.falls_through() || process_.tool->ends_block(instruction, version)) break;
    pc = instruction.next();
    if (breakpoints_.contains(pc)) break;
    if (!instruction.is_conditional_branch()) continue;
    // What follows a loop, or has a block already, is not worth a copy. Nor is code that needs comparing.
    if (window.changeable || instruction.target() <= instruction.pc ||
        blocks_.find(pc, Entry::kMain) != nullptr)
      break;
  }
  return std::span(decoded_).first(count);
}

void Translator::learn_from_call(const CodeWindow& window, const Instruction& call) {
  if (!window.trusted || !liveness_.read_at(window, call.next())) return;
  if (call.flow == x86::Flow::kCall) {
    retire(liveness_.keep_across_return(window, call.target()));
  } else if (liveness_.keep_across_all_returns()) {
    retire(guest::kGuestSpace);
  }
}

Block& Translator::add_block(Address pc, Entry entry, bool borrowed) {
  const std::uint32_t offset = cache_.offset_of(cache_.code().here());
  return *cache_.records().make(
      Block{.pc = pc, .start = offset, .past_guard = offset, .entry = entry, .borrowed = borrowed});
}

HostCode Translator::resumption_at(const Block* block) const {
  return block == nullptr ? nullptr : guest::resumption(cache_.at(block->start), block->borrowed);
}

Block* Translator::build(Address pc, Version version, bool borrowed, Link*& continuation) {
  if (!stepping_ && breakpoints_.contains(pc)) return build_breakpoint(pc, version);
  const auto interception = version == Version::kMain ? interceptions_.find(pc) : interceptions_.end();
  const bool intercepted = interception != interceptions_.end();
  const Address first = intercepted ? return_instruction_ : pc;
  const CodeWindow window = window_at(first);
  const auto instructions = decode_block(window, first, version);
  if (instructions.empty()) return nullptr;
  if (instructions.back().is_call()) learn_from_call(window, instructions.back());

  HostCode arrival = cache_.code().here();
  HostCode cold_start = cache_.cold_position();
  BlockEmitter emitter(services_, window, instructions, version, borrowed);
  emitter.set_borrowed(!intercepted && runs_borrowed(instructions, borrowed));
  // A short loop should lie in as few fetch lines as it can.
  constexpr std::uint64_t kLoopAlignment = 32;
  if (instructions.back().is_conditional_branch() && instructions.back().target() == pc) {
    cache_.code().nops(static_cast<int>(-address_of(cache_.code().here()) % kLoopAlignment));
  }
  Block& block = add_block(pc, static_cast<Entry>(version), emitter.scratch().borrowed);
  if (block.borrowed != borrowed) block.converting_start = cache_.offset_of(arrival);
  if (stepping_) emitter.omit_poll();
  if (intercepted) emitter.emit_interception(pc, interception->second);
  process_.tool->instrument(emitter);
  emitter.finish();
  block.guest_size = intercepted ? 1 : instructions.back().next() - pc;
  if (!intercepted) {
    block.past_guard = cache_.offset_of(emitter.past_guard());
    block.needs = emitter.needs();
  }
  if (!stepping_) blocks_.add(block);
  ++counters_.blocks;
  counters_.instructions += instructions.size();
  if (process_.options.perf_map || !process_.options.dump_blocks.empty())
    describe(block, instructions, cold_start);
  attach_known_targets(emitter.links());
  continuation = window.trusted ? emitter.continuation() : nullptr;
  return &block;
}

Block* Translator::find_or_build(Address pc, Entry entry, bool borrowed) {
  if (Block* known = blocks_.find(pc, entry)) return known;
  if (!cache_.has_room()) return nullptr;
  if (entry == Entry::kDirectCall) {
    Block& stub = add_block(pc, entry, true);
    Link& link = BlockEmitter(services_, CodeWindow(), {}, Version::kMain, true).emit_call_entry(pc);
    blocks_.add(stub);
    connect(link);
    return &stub;
  }
  const std::uint64_t started = cycles_now();
  Link* continuation = nullptr;
  Block* block = build(pc, static_cast<Version>(entry), borrowed, continuation);
  // The code after a call nearly always runs, and right behind the call it needs no jump.
  constexpr int kMaxCallsAhead = 3;
  for (int calls = 0; continuation != nullptr && calls < kMaxCallsAhead && cache_.has_room(); ++calls) {
    Link& link = *std::exchange(continuation, nullptr);
    Block* next = blocks_.find(link.pc, Entry::kMain);
    if (next == nullptr) next = build(link.pc, Version::kMain, link.borrowed, continuation);
    if (next != nullptr && !link.linked) attach(link, *next);
  }
  counters_.cycles += cycles_now() - started;
  return block;
}

// Null if that takes code for which there is no room.
HostCode Translator::start_for(const Link& link, Block& block) {
  HostCode start = cache_.at(block.start);
  if (link.borrowed == block.borrowed) {
    const bool needs_guard = (block.needs & ~std::uint64_t{link.promised}) != 0;
    const bool follows = link.is_plain_jump && start == link.resume + 4;
    return needs_guard || follows ? start : cache_.at(block.past_guard);
  }
  if (block.converting_start == 0) {
    if (!cache_.claim_stub()) return nullptr;
    block.converting_start = cache_.offset_of(cache_.code().here());
    BlockEmitter(services_, CodeWindow(), {}, Version::kMain, link.borrowed).set_borrowed(block.borrowed);
    cache_.code().jump(start);
  }
  return cache_.at(block.converting_start);
}

void Translator::attach(Link& link, Block& block) {
  HostCode start = block.dead ? nullptr : start_for(link, block);
  if (start == nullptr) return;
  link.linked = true;
  link.next_incoming = std::exchange(block.first_incoming, cache_.records().offset_of(&link));
  point(link, start);
}

// This spares each a trip through the runtime.
void Translator::attach_known_targets(std::span<Link* const> links) {
  for (Link* link : links) {
    Block* block = blocks_.find(link->pc, link->entry);
    if (block != nullptr && block->borrowed == link->borrowed) attach(*link, *block);
  }
}

Block* Translator::connect(Link& link) {
  Block* block = find_or_build(link.pc, link.entry, link.borrowed);
  if (block != nullptr && !link.linked) attach(link, *block);
  return block;
}

void Translator::on_link(guest::Thread& thread, const tool::Site& site) {
  Translator& self = *the_translator;
  thread.save_extended_state();
  Link& link = *self.cache_.records().at<Link>(thread.site);
  {
    const std::lock_guard lock(self.mutex_);
    if (const Block* block = self.connect(link); block != nullptr && !block->dead) {
      thread.resume = self.resumption_at(block);
      return;
    }
  }
  const bool is_call = link.entry == Entry::kDirectCall;
  if (is_call) complete_call(thread);
  thread.resume = self.entry(thread, site.pc, is_call ? Version::kMain : static_cast<Version>(link.entry));
}

void Translator::on_lazy_branch(guest::Thread& thread, const tool::Site& site) {
  Translator& self = *the_translator;
  thread.save_extended_state();
  auto& branch = *self.cache_.records().at<tool::BlockBuilder::LazyBranch>(thread.site);
  const std::lock_guard lock(self.mutex_);
  if (branch.resume == nullptr) {
    const CodeWindow window = self.window_at(site.pc);
    Instruction instruction;
    if (!self.cache_.claim_stub() || !x86::decode(window.from(site.pc), site.pc, instruction)) {
      tool::Scratch left = branch.scratch;
      left.borrowed = false;  // the dispatcher has seen to that
      thread.put_back(left);
      thread.redirect(site.pc);
      return;
    }
    HostCode start = self.cache_.code().here();
    BlockEmitter emitter(self.services_, window, {&instruction, 1}, Version::kMain, branch.scratch.borrowed);
    emitter.assume(branch.scratch);
    branch.generator(emitter, instruction, branch.resume_point);
    x86::Emitter::set_target(branch.field, branch.resume = start);
    ++self.counters_.lazy_branches;
  }
  thread.resume = guest::resumption(branch.resume, branch.scratch.borrowed);
}

void Translator::on_stale_code(guest::Thread& thread, const tool::Site& site) {
  thread.save_extended_state();
  the_translator->invalidate(site.data_as<Range>());
  thread.redirect(site.pc);
}

// The thread goes on in the old block, which has a way to any target.
void Translator::on_surprise(guest::Thread& thread, const tool::Site& site) {
  Translator& self = *the_translator;
  thread.save_extended_state();
  const std::lock_guard lock(self.mutex_);
  ++self.services_.surprises[site.pc];
  self.retire(Range::sized(site.pc, 1));
}

HostCode Translator::entry(guest::Thread& thread, Address pc, Version version) {
  const auto kind = static_cast<Entry>(version);
  if (const Block* known = blocks_.find(pc, kind); known != nullptr && cache_.has_room_for_stub())
    return resumption_at(known);
  thread.save_extended_state();
  for (;;) {
    {
      const std::lock_guard lock(mutex_);
      if (cache_.has_room()) return resumption_at(find_or_build(pc, kind, true));
    }
    const guest::StoppedWorld stopped(process_.world, thread);
    if (!cache_.has_room()) flush(thread);
  }
}

void Translator::add_chained_entry(Address pc, bool is_call) {
  const std::lock_guard lock(mutex_);
  if (!cache_.has_room() || window_at(pc).range.empty()) return;
  std::atomic<HostCode>& slot =
      branch_table(is_call ? kCallTable : kJumpTable)[static_cast<std::uint16_t>(pc)];
  HostCode start = cache_.code().here();
  const CodeWindow none;
  BlockEmitter emitter(services_, none, {}, Version::kMain, true);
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

void Translator::retire(Range range) {
  if (range.empty()) return;
  for (Block* block : blocks_.remove(range)) {
    ++counters_.retired;
    for (std::uint32_t next = block->first_incoming; next != 0;) {
      Link& link = *cache_.records().at<Link>(next);
      point(link, cache_.at(link.stub));
      link.linked = false;
      next = link.next_incoming;
    }
  }
}

void Translator::invalidate(Range range) {
  const std::lock_guard lock(mutex_);
  retire(range);
}

void Translator::forget(Range range) {
  const std::lock_guard lock(mutex_);
  interceptions_.erase(interceptions_.lower_bound(range.start), interceptions_.lower_bound(range.end));
  retire(range);
}

void Translator::intercept(Address pc, const tool::Interception& interception) {
  const std::lock_guard lock(mutex_);
  interceptions_[pc] = interception;
  retire(Range::sized(pc, 1));
}

void Translator::flush(guest::Thread& thread) {
  const guest::StoppedWorld stopped(process_.world, thread);
  process_.world.for_each_thread([](guest::Thread& each) { each.calls.forget_host_code(); });
  guest::CallStack::forget_parked_host_code();
  process_.tool->on_code_flushed();
  reset_branch_tables();
  blocks_.clear();
  cache_.clear();
  ++counters_.flushes;
}

}  // namespace mylna::translate
