#include "tools/helgrind/code/instrumenter.h"

#include <algorithm>

#include "tools/helgrind/code/access_code.h"
#include "tools/helgrind/detector.h"

namespace mylna::helgrind {
namespace {

constexpr int kWidestAccess = 64;

struct PlannedAccess {
  const x86::Instruction* instruction;
  x86::Access access;
  const Site* site;  // null for a locked instruction
  bool is_in_frame;
};

// As a fence, which orders nothing that the atomic accesses round it do not.
bool is_idle_lock(const x86::Instruction& instruction) {
  return instruction.locked && instruction.operand[0].is_based_on(x86::kRsp) &&
         instruction.operand[1].is_immediate() && instruction.operand[1].value == 0 &&
         (instruction.mnemonic == ZYDIS_MNEMONIC_OR || instruction.mnemonic == ZYDIS_MNEMONIC_ADD);
}

bool is_same_place(const x86::Operand& one, const x86::Operand* other) {
  return other != nullptr && one.value == other->value && one.reg == other->reg &&
         one.index == other->index && (!one.index || one.scale == other->scale) && one.size == other->size;
}

// Looks ahead from a load, and back from a store.
bool belongs_to_update(ir::Block block, const x86::Instruction& instruction, const x86::Operand& memory) {
  constexpr int kReach = 4;
  if (memory.read && memory.written) return true;
  const x86::Instruction* each = &instruction;
  const auto changes_address = [&] {
    return (memory.reg && each->writes(x86::Gpr(memory.reg.index))) ||
           (memory.index.is_gpr() && each->writes(x86::Gpr(memory.index.index)));
  };
  for (int distance = 1; distance <= kReach && !changes_address(); ++distance) {
    if (each == (memory.read ? &block.back() : &block.front())) return false;
    each += memory.read ? 1 : -1;
    if (each->flow != x86::Flow::kNext || each->is_atomic()) return false;
    const x86::Operand* const other = each->memory_operand();
    if (is_same_place(memory, other)) return other->written == memory.read && !changes_address();
  }
  return false;
}

class AccessPlanner {
 public:
  explicit AccessPlanner(Detector& detector) : detector_(detector), code_(detector.code) {}

  void plan(ir::Block block) {
    const Address pc = block.front().pc;
    if (code_.is_c_library(pc) || code_.reads_past_ends(pc)) return;
    is_runtime_ = code_.is_runtime(pc);
    for (const x86::Instruction& instruction : block) {
      // What a branch reads is nearly always a table that never changes.
      if (!instruction.falls_through() || is_idle_lock(instruction)) continue;
      for (const x86::Access& access : x86::Accesses(instruction)) plan(block, instruction, access);
    }
  }

  std::vector<PlannedAccess> accesses;

 private:
  void plan(ir::Block block, const x86::Instruction& instruction, const x86::Access& access) {
    using enum x86::Access::Shape;
    const x86::Operand& memory = access.operand;
    if (access.shape == kStackSlot || access.shape == kFrame || access.shape == kImage) return;
    if (access.is_atomic) return accesses.push_back({&instruction, access, nullptr, false});
    if (memory.segment != x86::Segment::kFlat || access.size() == 0 || access.size() > kWidestAccess) return;
    if (memory.is_absolute() && !access.writes() &&
        code_.is_constant(Range::sized(memory.value, access.size())))
      return;
    bool is_in_frame = false;
    if (memory.reg.is(x86::kRsp) || memory.reg.is(x86::kRbp)) {
      const PrivateFrames::Frame frame = code_.frame_at(instruction.pc);
      is_in_frame = frame.holds(memory);
      if (is_in_frame && frame.is_private) return;
    }
    const AccessKind kind = access.writes() ? kWrite : kRead;
    const int size = access.size();
    const bool is_simple =
        access.shape == kWhole && !instruction.is_string() && std::has_single_bit<unsigned>(size);
    unsigned traits = is_runtime_ ? Site::kRuntime : 0;
    // libatomic moves 16 bytes at once.
    if (is_simple && size <= (is_runtime_ ? 16 : 8)) traits |= Site::kScalar;
    if (kind == kRead || !access.reads()) traits |= Site::kMove;
    if (is_simple && belongs_to_update(block, instruction, memory)) traits |= Site::kUpdate;
    accesses.push_back(
        {&instruction, access,
         &detector_.sites.at(instruction.pc, kind, is_simple ? size : 0, traits, instruction.length),
         is_in_frame});
  }

  Detector& detector_;
  CodeMap& code_;
  bool is_runtime_ = false;
};

}  // namespace

void instrument_for_races(Detector& detector, ir::Region& region) {
  AccessPlanner planner(detector);
  for (const ir::Block block : region.blocks()) planner.plan(block);

  // An atomic store must end its thread's epoch, or what follows it would count as published too. Unoptimised
  // atomics keep their temporaries in the frame, so stores there are left to be found out later.
  const auto may_be_atomic_store = [](const PlannedAccess& each) {
    return each.site != nullptr && each.site->kind == kWrite && each.site->has(Site::kScalar) &&
           !each.is_in_frame;
  };
  std::vector<const Site*> stores;
  for (const PlannedAccess& each : planner.accesses) {
    if (may_be_atomic_store(each) && each.site->atomicity == Atomicity::kNotLookedUp)
      stores.push_back(each.site);
  }
  detector.code.look_up_ahead(stores);

  for (const PlannedAccess& each : planner.accesses) {
    if (each.site == nullptr ||
        (may_be_atomic_store(each) && each.site->atomicity == Atomicity::kAtomicStore)) {
      add_atomic(region, *each.instruction, each.access);
    } else if (each.site->is_range()) {
      add_general_check(region, *each.instruction, each.access, *each.site);
    } else {
      add_check(region, *each.instruction, each.access, *each.site);
    }
  }
  for (const ir::Block block : region.blocks()) {
    const x86::Instruction& last = block.back();
    if (last.flow == x86::Flow::kReturn) follow_return(region, last);
    if (last.flow == x86::Flow::kIndirectCall ||
        (last.flow == x86::Flow::kCall && last.target() != last.next()))
      follow_call(region, last);
  }
}

}  // namespace mylna::helgrind
