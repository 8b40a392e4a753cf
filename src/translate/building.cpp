// How the translator makes blocks.

#include <fmt/core.h>

#include <algorithm>

#include "base/cycle_clock.h"
#include "guest/borrowing.h"
#include "guest/layout.h"
#include "ir/printer.h"
#include "ir/verifier.h"
#include "translate/changing_code.h"
#include "translate/translator.h"

namespace mylna::translate {

using tool::Version;
using x86::HostCode;
using x86::Instruction;

namespace {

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

bool Translator::may_change_what_follows(const CodeWindow& window, const Instruction& instruction) const {
  if (instruction.mnemonic == ZYDIS_MNEMONIC_SERIALIZE) return true;
  if (!window.changeable || !stores(instruction)) return false;
  const auto to = testable_destination(instruction);
  if (!to || window.aliased || patching_stores_.contains(instruction.pc)) return true;
  return to->is_absolute() &&
         Range::sized(to->value, to->size).overlaps(Range::sized(instruction.next(), kMaxChangeableBytes));
}

std::span<const Instruction> Translator::decode_block(const CodeWindow& window, Address pc, Version version) {
  const unsigned asked = stepping_ || services_.before_access != nullptr || is_simple()
                             ? 1
                             : process_.options.max_block_instructions;
  const std::size_t limit = asked == 0 ? decoded_.size() : std::min<std::size_t>(asked, decoded_.size());
  const auto next_interception = interceptions_.upper_bound(pc);
  const Address stop = next_interception == interceptions_.end() ? 0 : next_interception->first;
  std::size_t count = 0;
  const Address start = pc;
  while (count < limit && pc != stop && decoder_.decode(window.from(pc), pc, decoded_[count])) {
    const Instruction& instruction = decoded_[count++];
    if (!instruction.falls_through() || process_.tool->ends_block(instruction, version)) break;
    pc = instruction.next();
    if (breakpoints_.contains(pc)) break;
    if (may_change_what_follows(window, instruction) || instruction.pops_flags()) break;
    if (window.changeable && pc - start + x86::kMaxMarkerLength > kMaxChangeableBytes) break;
    if (!instruction.is_conditional_branch()) continue;
    // What follows a loop, or has a block already, is not worth a copy. Nor is code that needs comparing.
    if (window.changeable || instruction.target() <= instruction.pc ||
        blocks_.find(pc, Entry::kMain) != nullptr)
      break;
  }
  return std::span(decoded_).first(count);
}

std::optional<Expectation> Translator::expectation_for(const CodeWindow& window, const Instruction& last) {
  if (services_.always_poll || is_simple()) return std::nullopt;  // a debugger sees every instruction
  if (last.is_indirect_branch()) return expectations_.for_indirect(window, last);
  const bool is_direct =
      last.flow == x86::Flow::kJump || (last.flow == x86::Flow::kCall && last.target() != last.next());
  if (!is_direct || process_.tool->counts_plt_stubs()) return std::nullopt;
  const auto expectation = expectations_.past_stub(window, last);
  return expectation && !interceptions_.contains(last.target()) ? expectation : std::nullopt;
}

// Returns whether there was anything, which a later run would have to learn again.
bool Translator::learn_from_call(const CodeWindow& window, const Instruction& call) {
  if (!liveness_.read_at(window, call.next())) return false;
  if (call.flow == x86::Flow::kCall) {
    restore_text_at(call.target());  // or its stored blocks would come into use after this
    outdated_.push_back(liveness_.keep_across_return(window_at(call.target()), call.target()));
  } else if (liveness_.keep_across_all_returns()) {
    outdated_.push_back(guest::kGuestSpace);
  }
  return true;
}

bool Translator::is_simple() const { return counters_.blocks >= process_.options.simple_regions_from; }

void Translator::verify_region() const {
  if (!process_.options.verify_regions) return;
  if (const auto breach = ir::verify(region_))
    internal_failure(fmt::format("{}\n{}", *breach, ir::print(region_)));
}

void Translator::optimise_region(std::string* dump) {
  verify_region();
  std::string printed = dump != nullptr ? ir::print(region_) : std::string();
  if (dump != nullptr) *dump = "as instrumented:\n" + printed;
  if (!region_.has_operations() || is_simple()) return;
  for (const ir::Pass& pass : passes_) {
    pass.run(region_);
    verify_region();
    if (dump == nullptr || printed == ir::print(region_)) continue;
    printed = ir::print(region_);
    *dump += fmt::format("after {}:\n{}", pass.name, printed);
  }
}

Block& Translator::add_block(Address pc, Entry entry, bool borrowed) {
  const std::uint32_t offset = cache_.offset_of(cache_.code().here());
  return *cache_.blocks().make(
      Block{.pc = pc, .start = offset, .past_guard = offset, .entry = entry, .borrowed = borrowed});
}

Block* Translator::build(Address pc, Version version, bool borrowed, Joint& continuation) {
  continuation = {};
  if (!stepping_ && breakpoints_.contains(pc)) return build_breakpoint(pc, version, borrowed);
  const auto interception = version == Version::kMain ? interceptions_.find(pc) : interceptions_.end();
  const bool intercepted = interception != interceptions_.end();
  const Address first = intercepted ? return_instruction_ : pc;
  const CodeWindow window = noted_window_at(first);
  const auto instructions = decode_block(window, first, version);
  if (instructions.empty()) return nullptr;
  const bool has_learnt = instructions.back().is_call() && learn_from_call(window, instructions.back());

  HostCode arrival = cache_.code().here();
  HostCode cold_start = cache_.cold_position();
  BlockEmitter emitter(services_, window, instructions, borrowed);
  emitter.set_borrowed(!intercepted && runs_borrowed(instructions, borrowed));
  region_.reset(instructions, version, &emitter);
  // A branch from another version leads to the main one.
  if (version == Version::kMain && closes_loops_ && emitter.is_closed_loop()) {
    region_.close_loop();
  } else if (instructions.back().is_conditional_branch() && instructions.back().target() == pc) {
    cache_.code().align_loop();
  }
  Block& block = add_block(pc, static_cast<Entry>(version), emitter.scratch().borrowed);
  if (block.borrowed != borrowed) block.converting_start = cache_.offset_of(arrival);
  if (!passes_flags_on(instructions)) emitter.expect(expectation_for(window, instructions.back()));
  if (stepping_) emitter.omit_poll();
  if (window.trusted) region_.assume_unchanged(window.range);
  process_.tool->instrument(region_);
  std::string listing;
  optimise_region(wants_dump(pc) ? &listing : nullptr);
  if (intercepted) emitter.emit_interception(pc, interception->second);
  emitter.emit(region_);
  note_translated(pc, window, !intercepted && !has_learnt);
  block.guest_size = intercepted ? 1 : instructions.back().next() - pc;
  if (!intercepted) {
    block.past_guard = cache_.offset_of(emitter.past_guard());
    block.needs = emitter.needs();
  }
  ++counters_.blocks;
  counters_.instructions += instructions.size();
  if (process_.options.perf_map) add_to_perf_map(block);
  if (!listing.empty()) dump(block, listing, cold_start);
  new_links_.insert(new_links_.end(), emitter.links().begin(), emitter.links().end());
  if (window.trusted) continuation = emitter.continuation();
  return &block;
}

// The code after a call nearly always runs, and right behind the call it needs no jump. No thread can reach
// these blocks yet, so such a jump may still be taken back.
Block* Translator::build_with_continuations(Address pc, Version version, bool borrowed) {
  constexpr int kMaxCallsAhead = 4;
  Joint joint;
  Block* const first = build(pc, version, borrowed, joint);
  if (first == nullptr) return nullptr;
  new_blocks_.push_back(first);
  for (int calls = 0; joint.link != nullptr && calls < kMaxCallsAhead && cache_.has_room(); ++calls) {
    const Joint behind_call = joint;
    Link& link = *behind_call.link;
    if (blocks_.find(link.pc, Entry::kMain) != nullptr) break;
    HostCode end = cache_.code().here();
    const bool fuses = behind_call.check != nullptr && link.resume + sizeof(std::int32_t) == end;
    if (fuses) cache_.code().move_to(behind_call.jump);
    Block* next = build(link.pc, Version::kMain, link.borrowed, joint);
    if (next == nullptr) {
      cache_.code().move_to(end);
      break;
    }
    new_blocks_.push_back(next);
    fuses ? fuse(behind_call, *next) : attach(link, *next);
  }
  return first;
}

bool Translator::make_lazy_code(LazyCode& lazy, Address pc) {
  const CodeWindow window = noted_window_at(pc);
  Instruction instruction;
  if (lazy.instruction != nullptr) instruction = *lazy.instruction;
  if (!cache_.claim_stub() ||
      (lazy.instruction == nullptr && !decoder_.decode(window.from(pc), pc, instruction)))
    return false;
  const std::uint32_t start = cache_.offset_of(cache_.code().here());
  BlockEmitter emitter(services_, window, {&instruction, 1}, lazy.scratch.borrowed);
  region_.reset({&instruction, 1}, Version::kMain, &emitter);
  ir::Sequence code = region_.before(instruction);
  lazy.generator(*process_.tool, code, instruction);
  verify_region();
  emitter.emit_lazy_code(region_, lazy);
  note_translated(pc, window, true);
  lazy.start = start;
  ++counters_.lazy_branches;
  return true;
}

Block* Translator::build_call_entry(Address pc) {
  Block& entry = add_block(pc, Entry::kDirectCall, true);
  const Joint joint = BlockEmitter(services_, CodeWindow(), {}, true).emit_call_entry(pc);
  new_blocks_.push_back(&entry);
  if (Block* known = blocks_.find(pc, Entry::kMain)) {
    attach(*joint.link, *known);
    return &entry;
  }
  HostCode end = cache_.code().here();
  cache_.code().move_to(joint.jump);
  if (const Block* body = build_with_continuations(pc, Version::kMain, true)) {
    entry.guest_size = body->guest_size;  // it runs on into the body, so the two are retired together
  } else {
    cache_.code().move_to(end);
  }
  return &entry;
}

void Translator::publish_new_blocks() {
  for (Block* block : new_blocks_) {
    blocks_.add(*block);
    if (StoredText* text = text_at(block->pc)) text->blocks.push_back(cache_.blocks().offset_of(block));
  }
  new_blocks_.clear();
  attach_known_targets(new_links_);
  new_links_.clear();
  for (const Range range : std::exchange(outdated_, {})) retire(range);
}

Block* Translator::find_or_build(Address pc, Entry entry, bool borrowed) {
  restore_text_at(pc);
  Block* block = blocks_.find(pc, entry);
  // What was learnt on the way may have outdated it at once.
  while (block == nullptr || block->dead) {
    if (!cache_.has_room()) return nullptr;
    const std::uint64_t started = cycles_now();
    block = entry == Entry::kDirectCall ? build_call_entry(pc)
                                        : build_with_continuations(pc, static_cast<Version>(entry), borrowed);
    if (block == nullptr) return nullptr;
    publish_new_blocks();
    counters_.cycles += cycles_now() - started;
  }
  return block;
}

}  // namespace mylna::translate
