// Use after return. When a function returns, each copy of an address in its frame that it has stored
// elsewhere, or gives as its result, gets one undefined bit and an origin that names the frame. Moves and
// additions carry both, and nothing is said until the value is used as an address in that frame.

#include <fmt/core.h>

#include "base/text.h"
#include "guest/fetch.h"
#include "tools/memcheck/bounds/analysis/escapes.h"
#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/bounds/checks/sites.h"
#include "tools/memcheck/bounds/objects/naming.h"
#include "tools/memcheck/bounds/objects/verdicts.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/runtimes/runtime_code.h"
#include "tools/memcheck/runtimes/scan_loops.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/origins.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck::bounds {
namespace {

// So high that a test for null is still decided, and that an addition spreads it to no bit of an address.
constexpr std::uint8_t kDanglingByte = 0x40;
constexpr std::uint64_t kLargestFrame = 1 * kMiB;

// Where the latest stores of each site went. Sites share them, and a stale one does no harm.
thread_local std::array<Address, 32> escaped_to;

thread_local Address latest_dangling_load;

struct DeadUse {
  Address address;
  LiveFrame frame;
  const debuginfo::Variable* variable;
};
thread_local DeadUse latest_dead_use;

struct DeadFrame {
  std::atomic<Origin> origin;
  Address pc;  // of its return
  Address return_slot;
  std::atomic<Address> marked;  // the latest byte
  std::atomic<bool> is_excused;
  std::atomic<bool> is_rebased;  // a marked value may now be an address in another object
};
// The latest; an origin is an index that wraps.
std::array<DeadFrame, 4096> dead_frames;
std::atomic<Origin> dead_frame_count = 0;

// Null once the frame's place has gone to a later one.
DeadFrame* dead_frame_of(Origin origin) {
  DeadFrame& frame = dead_frames[origin % dead_frames.size()];
  return origin != 0 && frame.origin == origin ? &frame : nullptr;
}

void note_rebased(Origin origin) {
  if (DeadFrame* frame = dead_frame_of(origin)) frame->is_rebased = frame->is_excused = true;
}

struct EscapeSite {
  struct Store {
    std::size_t cell;
    int size;
  };
  std::vector<Store> stores;
  bool may_be_result;
  mutable std::atomic<Origin> latest = 0;
};

Origin origin_of_frame(const EscapeSite& site, Address pc, Address return_slot) {
  const Origin latest = site.latest.load(std::memory_order_relaxed);
  const DeadFrame* known = dead_frame_of(latest);
  if (known != nullptr && known->return_slot == return_slot && !known->is_rebased) return latest;
  constexpr Origin kOrigins = (1U << 30) - 1;
  const Origin origin = dead_frame_count++ % kOrigins + 1;
  DeadFrame& frame = dead_frames[origin % dead_frames.size()];
  frame.origin = 0;
  frame.is_excused = frame.is_rebased = false;
  frame.marked = 0;
  frame.pc = pc;
  frame.return_slot = return_slot;
  frame.origin = origin;
  return site.latest = origin;
}

// The search stops at the edge of a heap block.
bool meets_unset_byte(Address from, std::int64_t step, Range reach) {
  for (Address byte = from; reach.contains(byte) && *shadow::of(byte) != shadow::kNoAccess; byte += step) {
    if (*shadow::of(byte) != shadow::kDefined && *shadow::of(byte) != kDanglingByte) return true;
  }
  return false;
}

// A vector has one origin. Copied in one with padding, the mark would pass for an unset value, or an unset
// member for the mark.
bool lies_beside_unset_bytes(guest::Thread& thread, Address word) {
  constexpr std::uint64_t kWidestVector = 64;
  const auto has_unset = [word](Range reach) {
    return meets_unset_byte(word, -1, reach) || meets_unset_byte(word, 1, reach);
  };
  const Range near{word + sizeof(Address) - kWidestVector, word + kWidestVector};
  if (!has_unset(near)) return false;
  const Object holder = object_at(thread, word);
  return holder.kind == Object::Kind::kUnknown || has_unset(near.clipped_to(holder.extent));
}

void mark_dangling(tool::LeafCall call, const EscapeSite& site) {
  guest::Thread& thread = call.thread;
  const Address slot = thread.sp();
  // Below a coroutine's stack may lie anything.
  if (thread.stack_low > slot) return;
  const Range dead{std::max(thread.stack_low, slot - kLargestFrame), slot};
  for (const auto [cell, size] : site.stores) {
    const Address start = std::exchange(escaped_to[cell], 0);
    if (start == 0 || dead.contains(start) || !guest::in_guest_space(start, size)) continue;
    for (Address word = start; word + sizeof(Address) <= start + size; word += sizeof(Address)) {
      if (!dead.contains(guest::read<Address>(word).value_or(0)) ||
          !shadow::is_defined(word, sizeof(Address)) || lies_beside_unset_bytes(thread, word))
        continue;
      const Origin origin = origin_of_frame(site, call.pc, slot);
      const Address last = word + sizeof(Address) - 1;
      origins::store(thread, Range::sized(word, sizeof(Address)), origin);
      *shadow::of(last) = kDanglingByte;
      if (DeadFrame* frame = dead_frame_of(origin)) frame->marked.store(last, std::memory_order_relaxed);
    }
  }
  RegisterShadow& registers = registers_of(thread);
  if (!site.may_be_result || !dead.contains(thread.gpr(x86::kRax)) || registers.is_dirty(x86::kRax)) return;
  registers.gpr[x86::kRax] = std::uint64_t{kDanglingByte} << 56;
  registers.origin[x86::kRax] = origin_of_frame(site, call.pc, slot);
  registers.set_dirty(x86::kRax, true);
  latest_dangling_load = 0;
}

// The largest, since the block that it was of is not known.
const debuginfo::Variable* dead_variable_at(const LiveFrame& frame, Address address) {
  const debuginfo::Variable* found = nullptr;
  for (const debuginfo::Variable& variable : frame.layout->variables) {
    if (!variable.layout.length_varies && extent_in(frame, variable).contains(address) &&
        (found == nullptr || variable.layout.size > found->layout.size))
      found = &variable;
  }
  return found;
}

bool copies_or_scans(const x86::Instruction& instruction) {
  return instruction.is_string() || checker().intercepts.contains(instruction.pc) ||
         runtime_module_at(instruction.pc) != RuntimeModule::kNone || scan_loop_of(instruction);
}

}  // namespace

void plan_escapes(const FunctionCode& function, std::vector<Site>& sites) {
  static std::size_t next_cell = 0;
  constexpr std::size_t kMostStores = 8;
  if (!checker().options.track_origins) return;
  const Escapes escapes = find_escapes(function);
  if (escapes.returns.empty()) return;
  auto* site = new EscapeSite{{}, escapes.may_be_result};
  for (const Address pc : std::span(escapes.stores).first(std::min(escapes.stores.size(), kMostStores))) {
    const std::size_t cell = next_cell++ % escaped_to.size();
    site->stores.push_back(
        {cell, std::ranges::find(function.instructions, pc, &x86::Instruction::pc)->operand[0].size});
    sites.push_back({pc, [cell](ir::Region& region, const x86::Instruction& store) {
                       if (store.memory_operand() == nullptr) return;
                       ir::Sequence code = region.before(store);
                       code.move(thread_word(&escaped_to[cell]), code.address_of(access_in(store)));
                     }});
  }
  for (const Address pc : escapes.returns) {
    sites.push_back({pc, [site](ir::Region& region, const x86::Instruction& last) {
                       region.before(last).call<mark_dangling>(site);
                     }});
  }
}

void note_dangling_load(Address pc, Address byte, Origin origin) {
  latest_dangling_load = pc;
  // A stack's limit is made from such a value, and then compared in every loop. The mark of a frame that has
  // been forgotten can no longer give a report.
  const DeadFrame* frame = dead_frame_of(origin);
  if ((frame == nullptr || frame->is_excused) && !shadow::is_reserved(*shadow::of(byte)))
    *shadow::of(byte) = shadow::kDefined;
}

void excuse_dangling(Origin origin) {
  DeadFrame* frame = dead_frame_of(origin);
  if (frame == nullptr) return;
  frame->is_excused = true;
  const Address marked = frame->marked.exchange(0);
  if (marked != 0 && *shadow::of(marked) == kDanglingByte) *shadow::of(marked) = shadow::kDefined;
}

void note_dangling_operand(const x86::Instruction& instruction, Origin origin) {
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_XOR:
      if (instruction.operand[1].is_immediate()) return;
      break;
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_NOT:
    case ZYDIS_MNEMONIC_PSUBQ:
    case ZYDIS_MNEMONIC_VPSUBQ: break;
    default: return;
  }
  note_rebased(origin);
}

bool note_dangling_difference(Shadowed minuend, Shadowed subtrahend, Origin origin) {
  // An addition may have spread the mark to the bit above it.
  constexpr std::uint64_t kMarkBits = ~((std::uint64_t{kDanglingByte} << 56) - 1);
  const auto is_marked = [](Shadowed each) {
    return each.undefined != 0 && (each.undefined & ~kMarkBits) == 0;
  };
  if (is_marked(minuend) && is_marked(subtrahend)) return true;
  const bool is_offset = subtrahend.undefined == 0 && subtrahend.value + kLargestFrame <= 2 * kLargestFrame;
  if (!is_offset) note_rebased(origin);
  return false;
}

void check_dangling_use(guest::Thread& thread, Origin origin) {
  thread.save_extended_state();
  const DeadFrame* known = dead_frame_of(origin);
  x86::Instruction instruction;
  if (known == nullptr || known->is_rebased ||
      !guest::fetch(checker().process.space, thread.regs.rip, instruction))
    return;
  LiveFrame frame{.pc = known->pc, .return_slot = known->return_slot};
  frame.module = checked_module_at(frame.pc);
  frame.layout = frame.module != nullptr ? frame.module->layout_at(&thread, frame.pc) : nullptr;
  if (frame.layout == nullptr) return;
  for (const x86::Operand& operand : instruction.operands()) {
    if (!operand.is_memory()) continue;
    const Range touched = Range::sized(thread.address_of(instruction, operand), operand.size);
    const debuginfo::Variable* variable = dead_variable_at(frame, touched.start);
    const Address lowest = frame.layout->grows() ? frame.return_slot - kLargestFrame
                                                 : frame.layout->body_sp(frame.return_slot) - guest::kRedZone;
    if (!Range{lowest, frame.return_slot}.contains(touched.start)) continue;
    // The function may have been called again, and have found the pointer right as it was.
    const auto live = frame_at(thread, touched.start);
    if (live && live->return_slot == frame.return_slot && live->module == frame.module &&
        frame.module->layout_at(&thread, live->pc) == frame.layout)
      continue;
    // The address of a scalar may be kept as the end of the stack, for scans and copies.
    const bool is_marker = variable == nullptr || variable->layout.size <= sizeof(Address);
    if (is_marker && copies_or_scans(instruction)) continue;
    latest_dead_use = {touched.start, frame, variable};
    // Then the access is an error by itself.
    if (is_below_stack(thread, touched.start) || *shadow::of(touched.start) == shadow::kNoAccess) continue;
    report_stray(thread, {touched, touched, operand.written, 0, latest_dangling_load}, [&] {
      return fmt::format("Address {:#x} is {}", touched.start, *describe_dead_use(touched.start));
    });
  }
}

std::optional<std::string> describe_dead_use(Address address) {
  const auto [used, frame, variable] = std::exchange(latest_dead_use, {});
  if (used != address || frame.layout == nullptr) return std::nullopt;
  const auto function = checker().process.symbolizer.resolve(frame.module->module, frame.pc).back().function;
  const std::string place =
      variable == nullptr
          ? ""
          : fmt::format("{} bytes inside {}, ", with_commas(address - extent_in(frame, *variable).start),
                        name_variable(*variable));
  return fmt::format("{}in a frame of {}, which has returned", place, function);
}

}  // namespace mylna::memcheck::bounds
