#pragma once

#include <cerrno>
#include <cstring>

#include "toolkit/heap/allocator_hooks.h"
#include "toolkit/heap/allocator_trace.h"

// What each replaced function does. It is a template so that a tool's hooks are inlined into it.
namespace mylna::toolkit {

template <class Hooks>
class AllocatorFrontEnd : AllocatorCall {
  using Operation = AllocatorFunction::Operation;
  using Self = AllocatorFrontEnd;
  static constexpr std::int8_t kNo = AllocatorFunction::kNo;

 public:
  static tool::Helper helper_for(const AllocatorFunction& function, bool is_traced) {
    if (is_traced) return serve_and_trace;
    const auto is_like = [&function](const AllocatorFunction& common) {
      return function.operation == common.operation && function.parameters == common.parameters &&
             function.traits == 0;
    };
    if (is_like(kTakesSize)) return serve_quickly<&Self::allocate, &kTakesSize>;
    if (is_like(kTakesBlock)) return serve_quickly<&Self::free, &kTakesBlock>;
    if (is_like(kTakesBlockAndSize)) return serve_quickly<&Self::free, &kTakesBlockAndSize>;
    switch (function.operation) {
      case Operation::kAllocate: return serve_quickly<&Self::allocate>;
      case Operation::kFree: return serve<&Self::free>;
      case Operation::kReallocate: return serve<&Self::reallocate>;
      case Operation::kSetDefaultPool:
      case Operation::kDeletePool:
      case Operation::kDestroyPool:
      case Operation::kControl: return serve<&Self::follow_pools>;
      case Operation::kInGuest: return nullptr;
      default: return serve<&Self::answer>;
    }
  }

 private:
  // Nearly all calls have one of these shapes, for which the compiler leaves out what the others need.
  static constexpr AllocatorFunction kTakesSize =
      allocator_function("", "", Operation::kAllocate, Family::kMalloc, "s");
  static constexpr AllocatorFunction kTakesBlock =
      allocator_function("", "", Operation::kFree, Family::kMalloc, "p");
  static constexpr AllocatorFunction kTakesBlockAndSize =
      allocator_function("", "", Operation::kFree, Family::kMalloc, "ps");

  AllocatorFrontEnd(guest::Thread& caller, const tool::Site& site, const Allocator::Entry& called,
                    const AllocatorFunction* common)
      : AllocatorCall{caller, called, common != nullptr ? *common : *called.function, *called.allocator,
                      Hooks::allocator_state(caller)},
        site_(site),
        hooks_(*static_cast<Hooks*>(called.hooks)) {}

  static const Allocator::Entry& entry_at(const tool::Site& site) {
    return *pointer_to<const Allocator::Entry>(site.data_as<tool::InterceptedCall>().data);
  }

  template <void (Self::*kOperation)(), const AllocatorFunction* kShape = nullptr>
  static void serve(guest::Thread& caller, const tool::Site& site) {
    Self call(caller, site, entry_at(site), kShape);
    caller.regs.rip = call.entry.name;
    [[maybe_unused]] const auto scope = call.hooks_.enter(call);
    (call.*kOperation)();
  }

  // With all that it calls inlined, which is too much code for the rarer functions.
  template <void (Self::*kOperation)(), const AllocatorFunction* kShape = nullptr>
  [[gnu::flatten]] static void serve_quickly(guest::Thread& caller, const tool::Site& site) {
    serve<kOperation, kShape>(caller, site);
  }

  static void serve_and_trace(guest::Thread& caller, const tool::Site& site) {
    const Allocator::Entry& called = entry_at(site);
    trace_allocator_call(called.allocator->process.log, *called.function, helper_for(*called.function, false),
                         caller, site);
  }

  void allocate() {
    const auto size = requested_size();
    const auto alignment =
        shape.alignment == kNo && shape.traits == 0 ? 0 : requested_alignment(size.value_or(1));
    if (!alignment) return fail(EINVAL);
    if (!size) return fail(ENOMEM);
    const HeapBlock block = make_block(*size, *alignment);
    if (!block) return fail(ENOMEM);
    if (!shape.has(AllocatorFunction::kStoresResult)) return give(block.start);
    const Range result = Range::sized(thread.argument(0), sizeof(Address));
    hooks_.before_result_stored(*this, result);
    if (guest::write(result.start, block.start)) allocator.process.tool->on_memory_written(result);
    give(0);
  }

  void free() {
    if (shape.alignment != kNo) check_alignment();
    const Address address = arguments().pointer();
    if (address == 0) return;
    const HeapBlock block = live_block(address);
    if (!block) return;
    hooks_.check_pairing(*this, block);
    release(block);
  }

  void reallocate() {
    const Address address = arguments().pointer();
    if (address == 0) return entry.found.keeps_pools && arguments().pool() != 0 ? decline() : allocate();
    const auto size = requested_size();
    if (!size && !shape.has(AllocatorFunction::kFreesOnFailure)) return fail(ENOMEM);
    const HeapBlock old = live_block(address);
    if (!old) return thread.resume == site_.resume ? give(0) : void();
    hooks_.check_pairing(*this, old);
    if (size == 0 && !shape.defines_empty()) hooks_.on_size_zero(*this, address);
    if (size == 0 && arguments().frees_when_empty(allocator.process.options.realloc_zero_bytes_frees)) {
      release(old);
      return give(0);
    }
    const auto alignment = requested_alignment(size.value_or(1));
    if (!alignment) return fail(EINVAL);
    if (size && (Hooks::kResizesInPlace ? resize(old, *size, *alignment) : move(old, *size, *alignment)))
      return;
    if (shape.has(AllocatorFunction::kFreesOnFailure)) release(old);
    fail(ENOMEM);
  }

  // These two give the result, unless there is no memory.
  bool move(const HeapBlock& old, std::uint64_t size, std::uint64_t alignment) {
    const HeapBlock block = make_block(size, alignment);
    if (!block) return false;
    const Range kept = Range::sized(old.start, std::min(old.size, size));
    hooks_.on_contents_moving(*this, kept, block.start);
    Heap::move_contents(kept, block.start);
    const bool was_ours_alone = release(old);
    if (!was_ours_alone) release(block);
    give(was_ours_alone ? block.start : 0);
    return true;
  }

  bool resize(const HeapBlock& old, std::uint64_t size, std::uint64_t alignment) {
    constexpr std::uint64_t kWorthRoom = 64 * kKiB;
    Heap& heap = allocator.heap;
    BlockRecord old_record = *old.record;
    HeapBlock block = old;
    const bool wastes_room = size < old.size && size < heap.slot_of(old).size() / 2;
    const bool is_aligned = (old.start + arguments().offset()) % at_least_default(alignment) == 0;
    if (wastes_room || !is_aligned || !heap.resize(block, size)) {
      // What has grown will grow again, and pages that stay unused cost nothing.
      const bool may_grow = size > old.size && size >= kWorthRoom && size < guest::kHeapZone.size();
      block = may_grow ? take(2 * size, alignment) : HeapBlock{};
      if (!block) block = take(size, alignment);
      if (!block) return false;
      heap.resize(block, size);
      Heap::move_contents(Range::sized(old.start, std::min(old.size, size)), block.start);
    }
    const bool has_moved = block.start != old.start;
    if (has_moved && !heap.claim(old)) {
      hooks_.on_invalid_free(*this, old.start);
      heap.claim(block);
      heap.free(*state.cache, block);
      give(0);
      return true;
    }
    if (arguments().wants_zeroes() && size > old.size)
      std::memset(pointer_to(block.start + old.size), 0, size - old.size);
    allocator.pools.leave(old.start);
    register_block(block, alignment);
    hooks_.on_resized(*this, {old.start, old.size, &old_record, old.size_class}, block);
    if (has_moved) heap.free(*state.cache, old);
    give(block.start);
    return true;
  }

  void answer() {
    if (shape.operation == Operation::kRoundSize) return give(arguments().size());
    const Address address = arguments().pointer();
    if (shape.operation == Operation::kNextInPool)
      return give(allocator.pools.next(arguments().pool(), address));
    const HeapBlock block = allocator.heap.find(address);
    const bool is_block = block.is_live() && block.start == address;
    if (shape.operation == Operation::kOwns) {
      if (!guest::kHeapZone.contains(address)) return decline();
      return give(
          is_block && (shape.pool == kNo || allocator.pools.contains(arguments().pool(), address)) ? 1 : 0);
    }
    if (!block && is_foreign(address)) return decline();
    if (shape.operation == Operation::kExpand)
      return give(is_block && arguments().size() <= block.size ? address : 0);
    give(is_block ? block.size : 0);
  }

  // The library keeps its own books of the pools, so its function runs too.
  void follow_pools() {
    decline();
    for (const Address start : allocator.pools.follow(shape.operation, arguments(), state.default_pool)) {
      if (const HeapBlock block = allocator.heap.find(start); block.is_live()) release(block);
    }
  }

  void give(std::uint64_t result) {
    thread.gpr(x86::kRax) = result;
    hooks_.on_result(*this);
  }

  void decline() { tool::decline(thread, site_); }

  [[gnu::cold]] void fail(int error) {
    if (shape.has(AllocatorFunction::kStoresResult)) return give(error);
    if (entry.function->family == Family::kMalloc && !entry.found.fails_by_itself) {
      thread.gpr(x86::kRdi) = error;
      thread.gpr(x86::kRsi) = entry.found.errno_location;
      allocator.process.tool->on_register_written(thread, x86::kRsi);
      return thread.redirect(allocator.failure_exit());
    }
    if (error == EINVAL && entry.function->symbol.find("nothrow") != std::string_view::npos) return give(0);
    // The library's own operator calls the new-handler and throws.
    if (entry.function->family != Family::kMalloc && !is_retry())
      state.retried_new = {entry.found.function, arguments().size(), thread.sp(), return_address()};
    make_call_hopeless(shape, thread);
    decline();
  }

  // Whether the call comes from inside an operator that has failed, which has been checked already.
  [[gnu::cold]] bool is_retry() {
    RetriedNew& retried = state.retried_new;
    if (retried.function != 0 && (retried.function == entry.found.function || thread.sp() > retried.sp ||
                                  guest::read<Address>(retried.sp) != retried.return_address))
      retried.function = 0;
    return retried.function != 0;
  }

  bool is_negative(std::string_view name, std::uint64_t value) {
    if (static_cast<std::int64_t>(value) >= 0) [[likely]]
      return false;
    if (!is_retry()) hooks_.on_negative_size(*this, name, value);
    return true;
  }

  std::optional<std::uint64_t> requested_size() {
    if (shape.count != kNo && is_negative("nmemb", thread.argument(shape.count))) return std::nullopt;
    if (is_negative("size", thread.argument(shape.size))) return std::nullopt;
    const std::uint64_t size = arguments().size();
    return size == UINT64_MAX ? std::nullopt : std::optional(size);
  }

  // 0 for the default; nothing if the call must fail.
  std::optional<std::uint64_t> requested_alignment(std::uint64_t size) {
    if (!arguments().gives_alignment()) return arguments().alignment();
    check_alignment();
    if (size == 0 && entry.function->family == Family::kMalloc && !shape.defines_empty())
      hooks_.on_size_zero(*this, 0);
    return arguments().alignment();
  }

  void check_alignment() {
    if (!arguments().is_given_alignment_valid() && !is_retry()) hooks_.on_bad_alignment(*this);
  }

  std::uint64_t at_least_default(std::uint64_t alignment) const {
    return std::max<std::uint64_t>(alignment, allocator.process.options.alignment);
  }

  HeapBlock take(std::uint64_t size, std::uint64_t alignment) {
    // Two frames, since the first is often a wrapper's.
    const guest::Frame* top = thread.frame_top;
    const Address site =
        top->return_address + (top > thread.calls.outermost() ? 31 * top[-1].return_address : 0);
    return allocator.heap.allocate(*state.cache, size, at_least_default(alignment), arguments().offset(),
                                   site);
  }

  void register_block(const HeapBlock& block, std::uint64_t alignment) {
    block.record->allocated_at = hooks_.capture_stack(*this);
    block.record->allocator = entry.found.function;
    if (state.retried_new.function != 0 && is_retry() && block.size - state.retried_new.size <= alignment)
        [[unlikely]] {
      block.record->allocator = std::exchange(state.retried_new.function, 0);
    }
    if (entry.found.has_own_blocks) [[unlikely]] {
      const Address pool = arguments().pool() != 0 ? arguments().pool() : state.default_pool;
      if (pool != 0) allocator.pools.join(pool, block.start);
    }
  }

  HeapBlock make_block(std::uint64_t size, std::uint64_t alignment) {
    const HeapBlock block = take(size, alignment);
    if (!block) return block;
    register_block(block, alignment);
    if (arguments().wants_zeroes()) Heap::zero(block);
    hooks_.on_allocated(*this, block, alignment);
    return block;
  }

  // False if another thread has just freed it.
  bool release(const HeapBlock& block) {
    const StackId at = Hooks::kKeepsFreeStacks ? hooks_.capture_stack(*this) : 0;
    if (!allocator.heap.claim(block, at, entry.found.function)) [[unlikely]] {
      hooks_.on_invalid_free(*this, block.start);
      return false;
    }
    allocator.pools.leave(block.start);
    hooks_.on_freed(*this, block);
    allocator.heap.free(*state.cache, block);
    return true;
  }

  bool is_foreign(Address address) const {
    if (!entry.found.has_own_blocks) return false;
    if (!Hooks::kChecksPointers || shape.has(AllocatorFunction::kIgnoresStrangers))
      return !guest::kHeapZone.contains(address);
    const auto mapping = allocator.process.space.find(address);
    return mapping &&
           (mapping->kind == guest::Mapping::Kind::kAnonymous ||
            mapping->kind == guest::Mapping::Kind::kBreak) &&
           !allocator.process.modules.find(address);
  }

  // If there is none, the call has been declined or the tool told.
  HeapBlock live_block(Address address) {
    // One object for both results: a copy in wide pieces would wait for its narrow stores.
    HeapBlock block = allocator.heap.find(address);
    if (!block.is_live() || block.start != address) [[unlikely]] {
      is_foreign(address) ? decline() : hooks_.on_invalid_free(*this, address);
      block.record = nullptr;
    }
    return block;
  }

  const tool::Site& site_;
  Hooks& hooks_;
};

template <class Hooks>
ModuleAllocators Allocator::on_module_loaded(Hooks& hooks, const guest::Module& module,
                                             const debuginfo::ElfImage& image) {
  return intercept(module, image, &hooks, AllocatorFrontEnd<Hooks>::helper_for);
}

}  // namespace mylna::toolkit
