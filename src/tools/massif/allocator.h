#pragma once

#include "toolkit/heap/allocator_hooks.h"
#include "tools/massif/profiler.h"

namespace mylna::massif {

// Takes the place of the program's malloc and new, and records what they do.
class Allocator : public toolkit::AllocatorHooks {
 public:
  explicit Allocator(Profiler& profiler);

  void add_thread(guest::Thread& thread, const guest::Thread* parent) {
    allocator_.on_thread_start(allocator_state(thread), parent);
  }
  void remove_thread(guest::Thread& thread) { allocator_.on_thread_exit(allocator_state(thread)); }
  void add_module(const guest::Module& module, const debuginfo::ElfImage& image);
  toolkit::Heap::Totals totals() const { return allocator_.heap.totals(); }

  static constexpr bool kResizesInPlace = true;
  static toolkit::AllocatorThread& allocator_state(guest::Thread& thread) {
    return state_of(thread).allocator;
  }
  void on_allocated(const Call& call, const toolkit::HeapBlock& block, std::uint64_t alignment);
  void on_freed(const Call& call, const toolkit::HeapBlock& block);
  void on_resized(const Call& call, const toolkit::HeapBlock& old, const toolkit::HeapBlock& block);

 private:
  // These two add the block to `change`, and return false if it is ignored.
  bool acquire(guest::Thread& thread, const toolkit::HeapBlock& block, Change& change);
  bool release(const toolkit::HeapBlock& block, Change& change) const;
  std::int64_t extra_bytes(const toolkit::HeapBlock& block) const;

  Profiler& profiler_;
  const std::uint64_t alignment_;
  const std::int64_t admin_bytes_;
  toolkit::Allocator allocator_;
};

}  // namespace mylna::massif
