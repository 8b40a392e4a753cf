#pragma once

#include <array>
#include <atomic>
#include <unordered_map>

#include "translate/backend/code_cache.h"
#include "translate/backend/trampolines.h"

namespace mylna::translate {

// One slot for each value of an address's low 16 bits, at these offsets from %gs.
inline constexpr std::int32_t kBranchTableBytes = 8 << 16;
extern const std::int32_t kJumpTable, kCallTable;

// Indirect branches jump through a slot to a chain of stubs that each test for one target. A chain that
// grows long gives way to a table on the address's next byte, so the number of targets does not matter.
// Needs the translator's lock.
class BranchTables {
 public:
  using Slot = std::atomic<x86::HostCode>;

  BranchTables(CodeCache& cache, const Trampolines& trampolines);

  // The head of the chain that is about to get a stub for `target`. The cache must have room.
  Slot& slot_for_new_stub(Address target, bool is_call);
  // With the world stopped.
  void clear();

 private:
  struct alignas(256 * sizeof(Slot)) Subtable {
    std::array<Slot, 256> slot;
  };
  struct Chain {
    int length = 0;
    Subtable* replacement = nullptr;
  };

  Subtable* split(Slot& head, int byte, bool is_call);

  CodeCache& cache_;
  const Trampolines& trampolines_;
  std::unordered_map<const Slot*, Chain> chains_;
  std::size_t subtable_count_ = 0;
};

}  // namespace mylna::translate
