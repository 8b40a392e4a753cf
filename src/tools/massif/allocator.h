#pragma once

#include <deque>
#include <mutex>

#include "toolkit/heap/allocator_finder.h"
#include "toolkit/heap/block_pools.h"
#include "toolkit/heap/heap.h"
#include "tools/massif/profiler.h"

namespace mylna::massif {

// Takes the place of the program's malloc and new, and records what they do.
class Allocator {
 public:
  explicit Allocator(Profiler& profiler);

  void add_thread(guest::Thread& thread) { state_of(thread).heap_cache = heap_.open_cache(); }
  void remove_thread(guest::Thread& thread) { heap_.close_cache(state_of(thread).heap_cache); }
  void add_module(const guest::Module& module, const debuginfo::ElfImage& image);
  toolkit::Heap::Totals totals() const { return heap_.totals(); }

 private:
  class Call;
  struct Entry {
    Allocator* allocator;
    toolkit::AllocatorFunction function;
    toolkit::FoundAllocator found;
  };

  Profiler& profiler_;
  const std::uint64_t alignment_;
  const std::int64_t admin_bytes_;
  toolkit::Heap heap_;
  toolkit::BlockPools pools_;
  // In mylna-intercepts.so.
  Address fail_allocation_ = 0;
  Address errno_location_slot_ = 0;

  std::mutex mutex_;
  toolkit::AllocatorFinder finder_;
  std::deque<Entry> entries_;
};

}  // namespace mylna::massif
