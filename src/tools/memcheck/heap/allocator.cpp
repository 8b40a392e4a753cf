#include "tools/memcheck/heap/allocator.h"

#include <bit>
#include <cerrno>

#include "guest/memory.h"
#include "toolkit/heap/allocator_arguments.h"
#include "toolkit/heap/allocator_trace.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/heap/heap_blocks.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/origins.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

using toolkit::AllocatorFunction;
using toolkit::Family;
using toolkit::HeapBlock;
using Operation = AllocatorFunction::Operation;
constexpr std::int8_t kNo = AllocatorFunction::kNo;

// The first two rows of allocator_functions().
constexpr std::uint8_t kPlainMalloc = 0, kPlainFree = 1;

struct Entry {
  const AllocatorFunction* function;
  toolkit::FoundAllocator found;
  std::uint64_t argument_slots;
};

struct Allocators {
  std::mutex mutex;
  toolkit::AllocatorFinder finder{checker().process.options};
  std::deque<Entry> entries;
  RangeSet hiding_operators;  // the modules whose malloc and free may stand for new and delete
};
Allocators& allocators() {
  static auto* const instance = new Allocators;
  return *instance;
}

[[gnu::noinline]] bool hides_operators(Address pc) {
  const std::lock_guard lock(allocators().mutex);
  return allocators().hiding_operators.contains(Range::sized(pc, 1));
}

class AllocatorCall {
 public:
  // `shape` is a constant with the function's parameters and traits, or null.
  AllocatorCall(guest::Thread& thread, const tool::Site& site, const AllocatorFunction* shape)
      : thread_(thread),
        site_(site),
        entry_(*pointer_to<const Entry>(site.data_as<tool::InterceptedCall>().data)),
        shape_(shape != nullptr ? *shape : *entry_.function),
        shared_(checker()),
        state_(state_of(thread)) {
    thread.regs.rip = shared_.allocator_names[entry_.found.function];
    if ((state_.registers.dirty & entry_.argument_slots) != 0) [[unlikely]]
      report_undefined_arguments();
  }

  void allocate() {
    const auto size = requested_size();
    const auto alignment =
        shape_.alignment == kNo && shape_.traits == 0 ? 0 : requested_alignment(size.value_or(1));
    if (!alignment) return fail(EINVAL);
    const HeapBlock block = size ? make_block(*size, *alignment, arguments().wants_zeroes()) : HeapBlock{};
    if (!block) return fail(ENOMEM);
    if (!shape_.has(AllocatorFunction::kStoresResult)) return give(block.start);
    const Range result = Range::sized(thread_.argument(0), sizeof(Address));
    if (first_inaccessible(thread_, result, PROT_WRITE) != result.end)
      report_error(thread_, InvalidAccess{result.start, result.size(), true});
    if (guest::write(result.start, block.start)) shadow::define_addressable(result);
    give(0);
  }

  void free() {
    if (shape_.alignment != kNo) check_alignment();
    const Address address = arguments().pointer();
    if (address == 0) return;
    const HeapBlock block = live_block(address);
    if (!block) return;
    if (block.record->allocator != kPlainMalloc || entry_.found.function != kPlainFree) check_pairing(block);
    release(block);
  }

  void reallocate() {
    const Address address = arguments().pointer();
    if (address == 0) return entry_.found.keeps_pools && arguments().pool() != 0 ? decline() : allocate();
    const auto size = requested_size();
    if (!size && !shape_.has(AllocatorFunction::kFreesOnFailure)) return fail(ENOMEM);
    const HeapBlock old = live_block(address);
    if (!old) return thread_.resume == site_.resume ? give(0) : void();
    check_pairing(old);
    if (size == 0 && !shape_.defines_empty()) report_error(thread_, ZeroSize{address});
    if (size == 0 && arguments().frees_when_empty(shared_.process.options.realloc_zero_bytes_frees)) {
      release(old);
      return give(0);
    }
    const auto alignment = requested_alignment(size.value_or(1));
    if (!alignment) return fail(EINVAL);
    // It always moves, so that a stale pointer shows.
    const HeapBlock block = size ? make_block(*size, *alignment, arguments().wants_zeroes()) : HeapBlock{};
    if (!block) {
      if (shape_.has(AllocatorFunction::kFreesOnFailure)) release(old);
      return fail(ENOMEM);
    }
    const Range kept = Range::sized(old.start, std::min(old.size, block.size));
    if (shared_.options.track_origins) origins::copy(thread_, kept, block.start);
    shadow::copy(kept, block.start);
    toolkit::Heap::move_contents(kept, block.start);
    if (release(old)) return give(block.start);
    release(block);
    give(0);
  }

  void answer() {
    if (shape_.operation == Operation::kRoundSize) return give(arguments().size());
    const Address address = arguments().pointer();
    if (shape_.operation == Operation::kNextInPool)
      return give(shared_.pools.next(arguments().pool(), address));
    const HeapBlock block = shared_.heap.find(address);
    const bool is_block = block.is_live() && block.start == address;
    if (shape_.operation == Operation::kOwns) {
      if (!guest::kHeapZone.contains(address)) return decline();
      return give(
          is_block && (shape_.pool == kNo || shared_.pools.contains(arguments().pool(), address)) ? 1 : 0);
    }
    if (!block && is_foreign(address)) return decline();
    if (shape_.operation == Operation::kExpand)
      return give(is_block && arguments().size() <= block.size ? address : 0);
    give(is_block ? block.size : 0);
  }

  // The library keeps its own books of the pools, so its function runs too.
  void follow_pools() {
    decline();
    for (const Address start : shared_.pools.follow(shape_.operation, arguments(), state_.default_pool)) {
      if (const HeapBlock block = shared_.heap.find(start); block.is_live()) release(block);
    }
  }

 private:
  toolkit::StackId capture_stack() {
    const Stopwatch watch(state_.activities, kStacks);
    return shared_.contexts.capture(thread_);
  }

  void give(std::uint64_t result) {
    thread_.gpr(x86::kRax) = result;
    state_.registers.define(x86::kRax);
  }

  void decline() { tool::decline(thread_, site_); }

  [[gnu::cold]] void fail(int error) {
    if (shape_.has(AllocatorFunction::kStoresResult)) return give(error);
    if (entry_.function->family == Family::kMalloc && !entry_.found.fails_by_itself) {
      thread_.gpr(x86::kRdi) = error;
      thread_.gpr(x86::kRsi) = entry_.found.errno_location;
      state_.registers.define(x86::kRsi);
      return thread_.redirect(shared_.fail_allocation);
    }
    if (error == EINVAL && entry_.function->symbol.find("nothrow") != std::string_view::npos) return give(0);
    // The library's own operator calls the new-handler and throws.
    if (entry_.function->family != Family::kMalloc && !is_retry())
      state_.retried_new = {entry_.found.function, arguments().size(), thread_.sp(), return_address()};
    toolkit::make_call_hopeless(shape_, thread_);
    decline();
  }

  Address return_address() const { return guest::read<Address>(thread_.sp()).value_or(0); }

  // Whether the call comes from inside an operator that has failed, which has been checked already.
  [[gnu::cold]] bool is_retry() {
    RetriedNew& retried = state_.retried_new;
    if (retried.function != 0 && (retried.function == entry_.found.function || thread_.sp() > retried.sp ||
                                  guest::read<Address>(retried.sp) != retried.return_address))
      retried.function = 0;
    return retried.function != 0;
  }

  [[gnu::cold]] void report_undefined_arguments() {
    const int first = std::countr_zero(state_.registers.dirty & entry_.argument_slots);
    report_error(thread_, UndefinedCondition{state_.registers.origin[first]});
    state_.registers.dirty &= ~entry_.argument_slots;
  }

  bool is_fishy(std::string_view name, std::uint64_t value) {
    if (static_cast<std::int64_t>(value) >= 0) [[likely]]
      return false;
    if (!is_retry())
      report_error(thread_, FishySize{entry_.function->display, name, static_cast<std::int64_t>(value)});
    return true;
  }

  toolkit::AllocatorArguments arguments() const { return {shape_, thread_}; }

  std::optional<std::uint64_t> requested_size() {
    if (shape_.count != kNo && is_fishy("nmemb", thread_.argument(shape_.count))) return std::nullopt;
    if (is_fishy("size", thread_.argument(shape_.size))) return std::nullopt;
    const std::uint64_t size = arguments().size();
    return size == UINT64_MAX ? std::nullopt : std::optional(size);
  }

  // 0 for the default; nothing if the call must fail.
  std::optional<std::uint64_t> requested_alignment(std::uint64_t size) {
    if (!arguments().gives_alignment()) return arguments().alignment();
    check_alignment();
    if (size == 0 && entry_.function->family == Family::kMalloc && !shape_.defines_empty())
      report_error(thread_, ZeroSize{});
    return arguments().alignment();
  }

  void check_alignment() {
    if (arguments().is_given_alignment_valid() || is_retry()) return;
    const char* rule = shape_.has(AllocatorFunction::kStoresResult)
                           ? "non-zero, a power of 2 and a multiple of sizeof(void*)"
                       : entry_.function->family == Family::kMalloc ? "power of 2"
                                                                    : "non-zero and a power of 2";
    report_error(thread_, BadAlignment{arguments().given_alignment(), rule});
  }

  HeapBlock make_block(std::uint64_t size, std::uint64_t alignment, bool zeroed) {
    const HeapBlock block = shared_.heap.allocate(
        *state_.heap_cache, size, std::max<std::uint64_t>(alignment, shared_.process.options.alignment),
        arguments().offset());
    if (!block) return block;
    toolkit::BlockRecord& record = *block.record;
    record.allocated_at = capture_stack();
    shared_.memory_tree.note_allocation(record.allocated_at, toolkit::MemoryTree::block(size));
    record.allocator = entry_.found.function;
    record.tool_bits = (entry_.found.ambiguous ? kAmbiguous : 0) | std::bit_width(alignment)
                                                                       << kAlignmentShift;
    if (state_.retried_new.function != 0 && is_retry() && size - state_.retried_new.size <= alignment)
        [[unlikely]] {
      record.allocator = std::exchange(state_.retried_new.function, 0);
      if (toolkit::allocator_functions()[record.allocator].has(AllocatorFunction::kAnyFamily))
        record.tool_bits |= kAmbiguous;
    }
    if (entry_.found.has_own_blocks) [[unlikely]] {
      const Address pool = arguments().pool() != 0 ? arguments().pool() : state_.default_pool;
      if (pool != 0) shared_.pools.join(pool, block.start);
    }
    fill_block_shadow(block,
                      zeroed || !shared_.options.undef_value_errors ? shadow::kDefined : shadow::kUndefined);
    if (zeroed) {
      toolkit::Heap::zero(block);
    } else if (shared_.options.malloc_fill) {
      std::memset(pointer_to(block.start), *shared_.options.malloc_fill, size);
    }
    return block;
  }

  bool release(const HeapBlock& block) {
    if (release_block(state_, block, capture_stack(), entry_.found.function)) [[likely]]
      return true;
    report_error(thread_, InvalidFree{block.start});
    return false;
  }

  bool is_foreign(Address address) const {
    if (!entry_.found.has_own_blocks) return false;
    if (shape_.has(AllocatorFunction::kIgnoresStrangers)) return !guest::kHeapZone.contains(address);
    const auto mapping = shared_.process.space.find(address);
    return mapping &&
           (mapping->kind == guest::Mapping::Kind::kAnonymous ||
            mapping->kind == guest::Mapping::Kind::kBreak) &&
           !shared_.process.modules.find(address);
  }

  // If there is none, the call has been declined or the error reported.
  HeapBlock live_block(Address address) {
    const HeapBlock block = shared_.heap.find(address);
    if (block.is_live() && block.start == address) [[likely]]
      return block;
    is_foreign(address) ? decline() : report_error(thread_, InvalidFree{address});
    return {};
  }

  void check_pairing(const HeapBlock& block) {
    const toolkit::BlockRecord& record = *block.record;
    if (entry_.found.ambiguous || (record.tool_bits & kAmbiguous) != 0) return;
    const Family family = toolkit::allocator_functions()[record.allocator].family;
    if (family != entry_.function->family) {
      const bool is_operator_in_disguise =
          family == Family::kMalloc
              ? record.allocated_at != 0 && hides_operators(shared_.contexts.top(record.allocated_at))
              : entry_.function->family == Family::kMalloc && hides_operators(return_address());
      return is_operator_in_disguise ? void() : report_error(thread_, MismatchedFree{block.start});
    }
    if (shape_.operation != Operation::kFree) return;
    if (shape_.size != kNo && thread_.argument(shape_.size) != block.size) {
      report_error(thread_, WrongSizeOrAlignment{*entry_.function, block.start, true,
                                                 thread_.argument(shape_.size), block.size});
    }
    const std::uint64_t allocated = 1ULL << (record.tool_bits >> kAlignmentShift) >> 1;
    const std::uint64_t given = shape_.alignment == kNo ? 0 : thread_.argument(shape_.alignment);
    if (given != allocated && (entry_.function->family != Family::kMalloc || given != 0)) {
      report_error(thread_, WrongSizeOrAlignment{*entry_.function, block.start, false, given, allocated});
    }
  }

  guest::Thread& thread_;
  const tool::Site& site_;
  const Entry& entry_;
  const AllocatorFunction& shape_;
  Checker& shared_;
  ThreadState& state_;
};

template <void (AllocatorCall::*kOperation)(), const AllocatorFunction* kShape = nullptr>
[[gnu::flatten]] void serve(guest::Thread& thread, const tool::Site& site) {
  const Stopwatch watch(state_of(thread).activities, kHeapCalls);
  (AllocatorCall(thread, site, kShape).*kOperation)();
}

// Nearly all calls have one of these shapes, for which the compiler leaves out what the others need.
constexpr AllocatorFunction kTakesSize =
    toolkit::allocator_function("", "", Operation::kAllocate, Family::kMalloc, "s");
constexpr AllocatorFunction kTakesBlock =
    toolkit::allocator_function("", "", Operation::kFree, Family::kMalloc, "p");
constexpr AllocatorFunction kTakesBlockAndSize =
    toolkit::allocator_function("", "", Operation::kFree, Family::kMalloc, "ps");

tool::Helper helper_for(const AllocatorFunction& function) {
  const auto is_like = [&function](const AllocatorFunction& shape) {
    return function.operation == shape.operation && function.parameters == shape.parameters &&
           function.traits == 0;
  };
  if (is_like(kTakesSize)) return serve<&AllocatorCall::allocate, &kTakesSize>;
  if (is_like(kTakesBlock)) return serve<&AllocatorCall::free, &kTakesBlock>;
  if (is_like(kTakesBlockAndSize)) return serve<&AllocatorCall::free, &kTakesBlockAndSize>;
  switch (function.operation) {
    case Operation::kAllocate: return serve<&AllocatorCall::allocate>;
    case Operation::kFree: return serve<&AllocatorCall::free>;
    case Operation::kReallocate: return serve<&AllocatorCall::reallocate>;
    case Operation::kSetDefaultPool:
    case Operation::kDeletePool:
    case Operation::kDestroyPool:
    case Operation::kControl: return serve<&AllocatorCall::follow_pools>;
    case Operation::kInGuest: return nullptr;
    default: return serve<&AllocatorCall::answer>;
  }
}

void serve_and_trace(guest::Thread& thread, const tool::Site& site) {
  const AllocatorFunction& function =
      *pointer_to<const Entry>(site.data_as<tool::InterceptedCall>().data)->function;
  toolkit::trace_allocator_call(checker().process.log, function, helper_for(function), thread, site);
}

std::uint64_t argument_slots(const AllocatorFunction& function) {
  constexpr std::array kArguments{x86::kRdi, x86::kRsi, x86::kRdx, x86::kRcx, x86::kR8, x86::kR9};
  std::uint64_t slots = 0;
  for (std::size_t index = 0; index < function.parameters.size(); ++index) {
    // The flags are an int, and the rest of their register is anything.
    if (function.parameters[index] != 'f') slots |= slot_bit(kArguments.at(index));
  }
  return slots;
}

}  // namespace

toolkit::ModuleAllocators intercept_allocators(const guest::Module& module,
                                               const debuginfo::ElfImage& image) {
  const tool::Process& process = checker().process;
  Allocators& all = allocators();
  const std::lock_guard lock(all.mutex);
  toolkit::ModuleAllocators result = all.finder.find(module, image);
  result.hides_operators ? all.hiding_operators.add(module.range) : all.hiding_operators.remove(module.range);
  for (const toolkit::FoundAllocator& found : result.functions) {
    const AllocatorFunction& function = toolkit::allocator_functions()[found.function];
    const Entry& entry = all.entries.emplace_back(Entry{&function, found, argument_slots(function)});
    const bool is_traced = process.options.trace_malloc && found.replacement == 0;
    process.translations->intercept(found.address, {is_traced ? serve_and_trace : helper_for(function),
                                                    address_of(&entry), found.replacement});
  }
  return result;
}

}  // namespace mylna::memcheck
