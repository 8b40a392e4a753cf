#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <unordered_map>

#include "toolkit/heap/allocator_arguments.h"

namespace mylna::toolkit {

// Which of mimalloc's heaps or jemalloc's arenas a block was taken from. A pool is named by the heap's
// address or the arena's number plus one, and most blocks are in none. Thread-safe.
class BlockPools {
 public:
  void join(Address pool, Address block);
  // For each block that is freed.
  void leave(Address block) {
    if (is_used_.load(std::memory_order_relaxed)) [[unlikely]]
      forget(block);
  }
  bool contains(Address pool, Address block) const;
  // In the order of addresses; 0 after the last.
  Address next(Address pool, Address after) const;

  // Follows a call that manages pools, and returns the blocks that it frees. `default_pool` is the thread's,
  // for mimalloc's calls that name no heap.
  std::set<Address> follow(AllocatorFunction::Operation operation, const AllocatorArguments& arguments,
                           Address& default_pool);

 private:
  void forget(Address block);
  std::set<Address> remove(Address pool);

  mutable std::mutex mutex_;
  std::atomic<bool> is_used_ = false;
  std::unordered_map<Address, std::set<Address>> blocks_;  // by pool
  std::unordered_map<Address, Address> pools_;             // by block
};

}  // namespace mylna::toolkit
