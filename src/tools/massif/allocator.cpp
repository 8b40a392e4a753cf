#include "tools/massif/allocator.h"

#include <cerrno>
#include <cstring>

#include "guest/memory.h"
#include "toolkit/heap/allocator_arguments.h"
#include "toolkit/heap/allocator_trace.h"

namespace mylna::massif {

using toolkit::AllocatorFunction;
using toolkit::HeapBlock;

class Allocator::Call {
  using Operation = AllocatorFunction::Operation;

 public:
  template <void (Call::*kOperation)()>
  [[gnu::flatten]] static void serve(guest::Thread& thread, const tool::Site& site) {
    (Call(thread, site).*kOperation)();
  }

  static tool::Helper helper_for(Operation operation) {
    switch (operation) {
      case Operation::kAllocate: return serve<&Call::allocate>;
      case Operation::kFree: return serve<&Call::free>;
      case Operation::kReallocate: return serve<&Call::reallocate>;
      case Operation::kSetDefaultPool:
      case Operation::kDeletePool:
      case Operation::kDestroyPool:
      case Operation::kControl: return serve<&Call::follow_pools>;
      case Operation::kInGuest: return nullptr;
      default: return serve<&Call::answer>;
    }
  }

  static void serve_and_trace(guest::Thread& thread, const tool::Site& site) {
    const Call call(thread, site);
    toolkit::trace_allocator_call(call.profiler_.process.log, call.function_,
                                  helper_for(call.function_.operation), thread, site);
  }

 private:
  static constexpr std::uint8_t kIgnored = 1;  // in BlockRecord::tool_bits

  Call(guest::Thread& thread, const tool::Site& site)
      : thread_(thread),
        site_(site),
        entry_(*pointer_to<const Entry>(site.data_as<tool::InterceptedCall>().data)),
        function_(entry_.function),
        owner_(*entry_.allocator),
        profiler_(owner_.profiler_) {}

  void allocate() {
    const std::uint64_t alignment = requested_alignment();
    if (alignment == 0) return fail(EINVAL);
    const HeapBlock block =
        owner_.heap_.allocate(cache(), arguments().size(), alignment, arguments().offset());
    if (!block) return fail(ENOMEM);
    if (arguments().wants_zeroes()) toolkit::Heap::zero(block);
    join_pool(block);
    Change change;
    if (acquire(block, change)) profiler_.record(thread_, change);
    if (!function_.has(AllocatorFunction::kStoresResult)) return give(block.start);
    give(guest::write(thread_.argument(0), block.start) ? 0 : EINVAL);
  }

  void free() {
    if (arguments().pointer() == 0) return;
    if (const HeapBlock block = live_block()) discard(block);
  }

  void reallocate() {
    if (arguments().pointer() == 0)
      return entry_.found.keeps_pools ? tool::decline(thread_, site_) : allocate();
    const HeapBlock old = live_block();
    if (!old) return thread_.resume == site_.resume ? give(0) : void();
    const std::uint64_t size = arguments().size();
    if (size == 0 && arguments().frees_when_empty(profiler_.process.options.realloc_zero_bytes_frees)) {
      discard(old);
      return give(0);
    }
    if (requested_alignment() == 0) return fail(EINVAL);
    Change change;
    const bool was_counted = release(old, change);
    const HeapBlock block = resize(old, size);
    if (!block && function_.has(AllocatorFunction::kFreesOnFailure)) discard(old);
    if (!block) return fail(ENOMEM);
    join_pool(block);
    if (arguments().wants_zeroes() && size > old.size)
      std::memset(pointer_to(block.start + old.size), 0, size - old.size);
    if (was_counted) {
      acquire(block, change);
      profiler_.record(thread_, change);
    } else {
      block.record->tool_bits = kIgnored;
    }
    give(block.start);
  }

  void answer() {
    if (function_.operation == Operation::kRoundSize) return give(arguments().size());
    if (function_.operation == Operation::kNextInPool)
      return give(owner_.pools_.next(arguments().pool(), arguments().pointer()));
    const HeapBlock block = live_block();
    if (thread_.resume != site_.resume) return;
    if (function_.operation == Operation::kOwns)
      return give(
          block && (arguments().pool() == 0 || owner_.pools_.contains(arguments().pool(), block.start)) ? 1
                                                                                                        : 0);
    if (function_.operation == Operation::kExpand)
      return give(arguments().size() <= block.size ? block.start : 0);
    give(block.size);
  }

  // The library keeps its own books of the pools, so its function runs too.
  void follow_pools() {
    tool::decline(thread_, site_);
    for (const Address start :
         owner_.pools_.follow(function_.operation, arguments(), state_of(thread_).default_pool)) {
      if (const HeapBlock block = owner_.heap_.find(start); block.is_live()) discard(block);
    }
  }

  void join_pool(const HeapBlock& block) {
    if (!entry_.found.has_own_blocks) return;
    owner_.pools_.leave(block.start);  // it may have been resized where it lies
    const Address pool = arguments().pool() != 0 ? arguments().pool() : state_of(thread_).default_pool;
    if (pool != 0) owner_.pools_.join(pool, block.start);
  }

  HeapBlock resize(HeapBlock old, std::uint64_t size) {
    constexpr std::uint64_t kWorthRoom = 64 * kKiB;
    toolkit::Heap& heap = owner_.heap_;
    const std::uint64_t alignment = requested_alignment();
    const std::uint64_t offset = arguments().offset();
    const bool wastes_room = size < old.size && size < heap.slot_of(old).size() / 2;
    if (!wastes_room && (old.start + offset) % alignment == 0 && heap.resize(old, size)) return old;
    // What has grown will grow again, and pages that stay unused cost nothing.
    HeapBlock block;
    if (size > old.size && size >= kWorthRoom && size < guest::kHeapZone.size())
      block = heap.allocate(cache(), 2 * size, alignment, offset);
    if (!block) block = heap.allocate(cache(), size, alignment, offset);
    if (!block) return block;
    heap.resize(block, size);
    toolkit::Heap::move_contents(Range::sized(old.start, std::min(old.size, size)), block.start);
    owner_.pools_.leave(old.start);
    if (heap.claim(old)) heap.free(cache(), old);
    return block;
  }

  void discard(const HeapBlock& block) {
    if (!owner_.heap_.claim(block)) return;
    owner_.pools_.leave(block.start);
    Change change{.short_lived = state_of(thread_).last_block == block.start};
    if (release(block, change)) profiler_.record(thread_, change);
    owner_.heap_.free(cache(), block);
  }

  // These two add the block to `change`, and return false if it is ignored.
  bool acquire(const HeapBlock& block, Change& change) {
    const StackId stack = profiler_.contexts.capture(thread_);
    state_of(thread_).last_block = block.start;
    if (profiler_.call_sites.is_ignored(stack)) {
      block.record->tool_bits = kIgnored;
      return false;
    }
    block.record->allocated_at = stack;
    change.acquired = {stack, 1, static_cast<std::int64_t>(block.size)};
    change.extra += extra_bytes(block);
    return true;
  }
  bool release(const HeapBlock& block, Change& change) const {
    if (block.record->tool_bits == kIgnored) return false;
    change.released = {block.record->allocated_at, 1, static_cast<std::int64_t>(block.size)};
    change.extra -= extra_bytes(block);
    return true;
  }
  std::int64_t extra_bytes(const HeapBlock& block) const {
    return owner_.admin_bytes_ + static_cast<std::int64_t>(-block.size & (owner_.alignment_ - 1));
  }

  // A pointer that is no block is passed over, unless the program's own allocator may know it.
  HeapBlock live_block() {
    const Address address = arguments().pointer();
    const HeapBlock block = owner_.heap_.find(address);
    if (block.is_live() && block.start == address) [[likely]]
      return block;
    if (entry_.found.has_own_blocks && !guest::kHeapZone.contains(address)) tool::decline(thread_, site_);
    return {};
  }

  toolkit::AllocatorArguments arguments() const { return {function_, thread_}; }

  // 0 if the call must fail.
  std::uint64_t requested_alignment() const {
    const auto asked = arguments().alignment();
    return asked ? std::max(*asked, owner_.alignment_) : 0;
  }

  [[gnu::cold]] void fail(int error) {
    if (function_.has(AllocatorFunction::kStoresResult)) return give(error);
    // The library's own operator calls the new-handler and throws.
    if (function_.family != toolkit::Family::kMalloc || entry_.found.fails_by_itself) {
      toolkit::make_call_hopeless(function_, thread_);
      return tool::decline(thread_, site_);
    }
    thread_.gpr(x86::kRdi) = error;
    thread_.gpr(x86::kRsi) = entry_.found.errno_location;
    thread_.redirect(owner_.fail_allocation_);
  }

  void give(std::uint64_t result) { thread_.gpr(x86::kRax) = result; }
  toolkit::Heap::Cache& cache() { return *state_of(thread_).heap_cache; }

  guest::Thread& thread_;
  const tool::Site& site_;
  const Entry& entry_;
  const AllocatorFunction& function_;
  Allocator& owner_;
  Profiler& profiler_;
};

Allocator::Allocator(Profiler& profiler)
    : profiler_(profiler),
      alignment_(profiler.process.options.alignment),
      admin_bytes_(profiler.options.heap_admin),
      heap_(profiler.process.space, {.big_block_bytes = UINT64_MAX}),
      finder_(profiler.process.options) {}

void Allocator::add_module(const guest::Module& module, const debuginfo::ElfImage& image) {
  const std::lock_guard lock(mutex_);
  if (module.role == guest::Module::Role::kOurs) {
    image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
      if (symbol.name == "fail_allocation") fail_allocation_ = symbol.value + module.bias;
      if (symbol.name == "libc_errno_location") errno_location_slot_ = symbol.value + module.bias;
    });
  }
  if (toolkit::is_c_library(module, image) && guest::read<Address>(errno_location_slot_) == 0) {
    image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
      if (symbol.unversioned_name() == "__errno_location")
        guest::write(errno_location_slot_, symbol.value + module.bias);
    });
  }
  const toolkit::ModuleAllocators allocators = finder_.find(module, image);
  if (allocators.is_opaque) toolkit::warn_of_opaque_heap(profiler_.process.log, "profiled");
  for (const toolkit::FoundAllocator& found : allocators.functions) {
    const Entry& entry =
        entries_.emplace_back(Entry{this, toolkit::allocator_functions()[found.function], found});
    const bool is_traced = profiler_.process.options.trace_malloc && found.replacement == 0;
    profiler_.process.translations->intercept(
        found.address, {is_traced ? Call::serve_and_trace : Call::helper_for(entry.function.operation),
                        address_of(&entry), found.replacement});
  }
}

}  // namespace mylna::massif
