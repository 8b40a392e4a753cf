#include "translate/backend/branch_tables.h"

#include <sys/mman.h>

#include "guest/borrowing.h"
#include "guest/layout.h"
#include "translate/backend/context_places.h"

namespace mylna::translate {

const std::int32_t kJumpTable = guest::kSharedTables;
const std::int32_t kCallTable = guest::kSharedTables + kBranchTableBytes;

namespace {

std::span<BranchTables::Slot> branch_table(std::int32_t offset) {
  return {pointer_to<BranchTables::Slot>(guest::kShadowOffset + offset),
          kBranchTableBytes / sizeof(BranchTables::Slot)};
}

// They follow the two tables, so their addresses are the same in every run.
constexpr std::size_t kSubtableBytes = 512 * kMiB;
constexpr Address kSubtables = guest::kShadowOffset + guest::kSharedTables + 2 * kBranchTableBytes;

void fill_slots(std::span<BranchTables::Slot> slots, x86::HostCode code) {
  for (BranchTables::Slot& slot : slots) slot.store(code, std::memory_order_relaxed);
}

}  // namespace

BranchTables::BranchTables(CodeCache& cache, const Trampolines& trampolines)
    : cache_(cache), trampolines_(trampolines) {
  void* tables = reserve_memory_at(guest::kShadowOffset + kJumpTable, 2 * kBranchTableBytes + kSubtableBytes);
  madvise(tables, 2 * kBranchTableBytes, MADV_POPULATE_WRITE);
  clear();
}

void BranchTables::clear() {
  fill_slots(branch_table(kJumpTable), trampolines_.unknown_jump);
  fill_slots(branch_table(kCallTable), trampolines_.unknown_call);
  chains_.clear();
  subtable_count_ = 0;
}

BranchTables::Slot& BranchTables::slot_for_new_stub(Address target, bool is_call) {
  constexpr int kLongestChain = 4;
  Slot* head = &branch_table(is_call ? kCallTable : kJumpTable)[static_cast<std::uint16_t>(target)];
  for (int byte = 2; byte < int{sizeof target}; ++byte) {
    Chain& chain = chains_[head];
    if (chain.replacement == nullptr) {
      if (++chain.length <= kLongestChain || subtable_count_ == kSubtableBytes / sizeof(Subtable)) break;
      chain.replacement = split(*head, byte, is_call);
    }
    head = &chain.replacement->slot[target >> 8 * byte & 0xFF];
  }
  return *head;
}

// The targets of the old chain get new stubs when they are next taken.
BranchTables::Subtable* BranchTables::split(Slot& head, int byte, bool is_call) {
  auto* table = pointer_to<Subtable>(kSubtables) + subtable_count_++;
  fill_slots(table->slot, is_call ? trampolines_.unknown_call : trampolines_.unknown_jump);

  // The branch has spilled this register. The index's upper bits stand in for the table's address.
  x86::Emitter& code = cache_.code();
  const x86::Gpr index = is_call ? guest::kFrameRegister : kJumpScratch;
  x86::HostCode start = code.here();
  code.mov(x86::gpr(index), address_of(table) / sizeof(Slot));
  code.mov(x86::gpr(index, 1), x86::resized(MYLNA_CONTEXT(branch_target), 1, byte));
  code.jmp(asmjit::x86::ptr_abs(0, x86::gpr(index), 3, sizeof(Slot)));
  head = start;
  return table;
}

}  // namespace mylna::translate
