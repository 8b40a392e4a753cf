#include "tools/dhat/instrumenter.h"

#include "tools/dhat/access_counts.h"

namespace mylna::dhat {
namespace {

using x86::Condition;
using x86::Instruction;

// Pushes, locals, globals and thread-local variables are not the heap's, even on a stack that was allocated.
bool may_reach_heap(const x86::Access& access) {
  const x86::Operand& operand = access.operand;
  if (access.shape == x86::Access::Shape::kStackSlot || access.shape == x86::Access::Shape::kFrame)
    return false;
  return !operand.reg.is(x86::kRsp) && (operand.reg || operand.index) && operand.segment != x86::Segment::kFs;
}

void add_count(ir::Sequence code, const x86::Access& access, int reads) {
  constexpr ir::Value kCounters = MYLNA_STATE_FIELD(ThreadState, counters);
  constexpr ir::Value kTables = ir::slot(ir::Space::kSegment, 0, sizeof(Row));
  const int writes = access.writes() ? 1 : 0;
  const ir::Value address = code.address_of(access), row = code.temporary();
  const ir::Label totals = code.label(), done = code.label();

  code.move(row, address);
  code.shift_right(row, kCoarseShift);
  code.subtract(row, guest::kHeapZone.start >> kCoarseShift);
  code.jump_if(row, Condition::kAboveOrEqual, guest::kHeapZone.size() >> kCoarseShift, done);
  code.move(row, kTables.indexed(row, sizeof(Row)));
  code.jump_if(row, Condition::kNotEqual, 0, totals);
  code.move(row, address);
  code.shift_right(row, kFineShift);
  code.move(row, kTables.indexed(row, sizeof(Row)));
  code.jump_if(row, Condition::kBelow, kFirstHistogramRow, totals);

  const ir::Value step = address;
  code.bit_and(step, kFineBytes - 1);
  code.load_address(step, ir::memory_at(row).indexed(step, kStepBytes));
  code.add(step, kCounters);
  code.add(ir::memory_at(step, kStepsOffset, kStepBytes), reads + writes);
  code.subtract(ir::memory_at(step, kStepsOffset + kStepBytes * access.size(), kStepBytes), reads + writes);

  code.bind(totals);
  code.add(row, kCounters);
  if (reads != 0) code.add(ir::memory_at(row, kReadOffset), reads * access.size());
  if (writes != 0) code.add(ir::memory_at(row, kWrittenOffset), access.size());
  code.bind(done);
}

}  // namespace

// Valgrind does an atomic update as a load and a compare-and-swap, and the totals are to be its own.
int reads_of(const Instruction& instruction, const x86::Access& access) {
  const bool compares = instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG ||
                        instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG8B ||
                        instruction.mnemonic == ZYDIS_MNEMONIC_CMPXCHG16B;
  return !access.reads() ? 0 : access.is_atomic && !compares ? 2 : 1;
}

void add_clock(ir::Region& region) {
  for (const ir::Block block : region.blocks()) {
    const Instruction* first = block.data();
    for (const Instruction& last : block) {
      if (!last.is_conditional_branch() && &last != &block.back()) continue;
      region.before(*first).tick(&last - first + 1);
      first = &last + 1;
    }
  }
}

void add_access_counts(ir::Region& region, void (*add_call)(ir::Sequence&, const OddAccess*)) {
  for (const Instruction& instruction : region.instructions()) {
    for (const x86::Access& access : x86::Accesses(instruction)) {
      if (!may_reach_heap(access)) continue;
      ir::Sequence code = region.before(instruction);
      if (access.is_whole() && access.size() <= kWidestAccess) {
        add_count(code, access, reads_of(instruction, access));
      } else {
        add_call(code, region.keep(OddAccess{instruction, access}));
      }
    }
  }
}

}  // namespace mylna::dhat
