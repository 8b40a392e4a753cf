#pragma once

#include <deque>
#include <mutex>

#include "tool/process.h"
#include "toolkit/heap/allocator_finder.h"
#include "toolkit/heap/block_pools.h"
#include "toolkit/heap/heap.h"

namespace mylna::toolkit {

// An operator new that has failed, and whose own code is running: it calls the new-handler and asks again.
struct RetriedNew {
  std::uint8_t function;  // 0 if there is none
  std::uint64_t size;
  Address sp, return_address;
};

// The allocator's part of a thread. A tool keeps one in its Thread::state.
struct AllocatorThread {
  Heap::Cache* cache;
  Address default_pool;  // for mimalloc's calls that name no heap
  RetriedNew retried_new;
};

// Takes the place of the program's malloc and new families. allocator_hooks.h has what a tool hears of them.
class Allocator {
 public:
  // One replaced function of one module.
  struct Entry {
    Allocator* allocator;
    void* hooks;
    const AllocatorFunction* function;
    FoundAllocator found;
    Address name;                      // the function that stands for it in stacks
    std::uint16_t argument_registers;  // a bit for each that is an argument as a whole
  };

  // By default blocks have no red zones, and their memory is used again at once.
  Allocator(tool::Process& owner, CallContexts& stacks,
            Heap::Settings settings = {.big_block_bytes = UINT64_MAX});

  // For the tool's events of the same names. The first thread brings our guest object with it.
  void on_thread_start(AllocatorThread& state, const guest::Thread* parent);
  void on_thread_exit(AllocatorThread& state) { heap.close_cache(state.cache); }
  // Defined in allocator_front_end.h. The hooks must last.
  template <class Hooks>
  ModuleAllocators on_module_loaded(Hooks& hooks, const guest::Module& module,
                                    const debuginfo::ElfImage& image);

  // By index of allocator_functions().
  Address name_of(std::uint8_t function) const { return names_[function]; }
  // Where a block was allocated or freed, with that function on top.
  report::Stack stack_of(StackId callers, std::uint8_t function) const;
  report::Stack stack_of(StackId stack) const;
  // Whether the module at `pc` has operators that are not replaced, so that its malloc may stand for new.
  bool hides_operators(Address pc) const;
  // Guest code that sets errno and returns null.
  Address failure_exit() const { return failure_exit_; }

  tool::Process& process;
  CallContexts& contexts;
  Heap heap;
  BlockPools pools;

 private:
  using HelperChoice = tool::Helper (*)(const AllocatorFunction&, bool is_traced);

  ModuleAllocators intercept(const guest::Module& module, const debuginfo::ElfImage& image, void* hooks,
                             HelperChoice helper_for);
  void link_guest_object(const guest::Module& module, const debuginfo::ElfImage& image);

  std::vector<Address> names_;
  Address failure_exit_ = 0;
  Address errno_location_slot_ = 0;

  mutable std::mutex mutex_;
  AllocatorFinder finder_;
  std::deque<Entry> entries_;
  RangeSet hiding_operators_;
};

}  // namespace mylna::toolkit
