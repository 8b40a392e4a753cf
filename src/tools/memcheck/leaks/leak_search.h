#pragma once

#include <vector>

#include "guest/thread.h"
#include "options/options.h"
#include "toolkit/stacks/call_contexts.h"

namespace mylna::memcheck {

// Stands for the allocator where a stack needs none on top: the program has announced the block, or no stack
// is kept.
inline constexpr std::uint8_t kClientAllocator = 0xFF;

// A live block, and what the search has found out about it.
struct SearchedBlock {
  static constexpr std::uint8_t kNoHeuristic = 0xFF;

  Address start;
  std::uint64_t size;
  toolkit::StackId allocated_at;
  std::uint8_t allocator;
  options::LeakKind kind = options::LeakKind::kDefinite;
  std::uint8_t heuristic = kNoHeuristic;  // the options::Heuristic that alone made it reachable
  bool queued = false;
  std::uint64_t indirect_bytes = 0;  // of the blocks that are lost with it
};

// Classifies every live block, the heap's and then the program's own. The world must be stopped.
std::vector<SearchedBlock> search_for_leaks(options::Set<options::Heuristic> heuristics);
// The places, of those that a search looks at, that point into `range`.
std::vector<Address> find_pointers_into(Range range);

}  // namespace mylna::memcheck
