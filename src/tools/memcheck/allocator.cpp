#include "tools/memcheck/allocator.h"

#include <bit>
#include <cerrno>

#include "guest/memory.h"
#include "tool/allocator_arguments.h"
#include "tools/memcheck/addressability.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/origins.h"
#include "tools/memcheck/shadow.h"

namespace mylna::memcheck {
namespace {

using tool::AllocatorFunction;
using tool::Family;
using tool::HeapBlock;
using Operation = AllocatorFunction::Operation;
constexpr std::int8_t kNo = AllocatorFunction::kNo;

// The first two rows of allocator_functions().
constexpr std::uint8_t kPlainMalloc = 0, kPlainFree = 1;

struct Entry {
  const AllocatorFunction* function;
  tool::FoundAllocator found;
  std::uint64_t argument_slots;
};

// Most blocks are a few words, for which memset's dispatch is most of its time.
inline void fill_block_shadow(const HeapBlock& block, std::uint8_t pattern) {
  constexpr std::uint64_t kSmall = 256;
  if (block.size > kSmall) return shadow::fill(block.range(), pattern);
  // The red zone behind it is at least 16 bytes.
  static constexpr auto kTailMask = [] {
    std::array<std::uint8_t, 32> mask{};
    std::fill_n(mask.begin(), 16, 0xFF);
    return mask;
  }();
  auto* next = reinterpret_cast<__m128i*>(shadow::of(block.start));
  const __m128i bytes = _mm_set1_epi8(static_cast<char>(pattern));
  for (std::uint64_t whole = block.size / 16; whole > 0; --whole) {
    _mm_store_si128(next++, bytes);
    asm("" : "+r"(next));  // or the compiler calls memset after all
  }
  const __m128i mask = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&kTailMask[16 - block.size % 16]));
  _mm_store_si128(next,
                  _mm_or_si128(_mm_and_si128(mask, bytes),
                               _mm_andnot_si128(mask, _mm_set1_epi8(static_cast<char>(shadow::kNoAccess)))));
}

class AllocatorCall {
 public:
  AllocatorCall(guest::Thread& thread, const tool::Site& site)
      : thread_(thread),
        site_(site),
        entry_(*pointer_to<const Entry>(site.data_as<tool::InterceptedCall>().data)),
        function_(*entry_.function),
        shared_(checker()),
        state_(state_of(thread)) {
    thread.regs.rip = shared_.allocator_names[entry_.found.function];
    if ((state_.registers.dirty & entry_.argument_slots) != 0) [[unlikely]]
      report_undefined_arguments();
  }

  void allocate() {
    const auto size = requested_size();
    const auto alignment =
        function_.alignment == kNo && function_.traits == 0 ? 0 : requested_alignment(size.value_or(1));
    if (!alignment) return fail(EINVAL);
    const HeapBlock block = size ? make_block(*size, *alignment, arguments().wants_zeroes()) : HeapBlock{};
    if (!block) return fail(ENOMEM);
    if (!function_.has(AllocatorFunction::kStoresResult)) return give(block.start);
    const Range result = Range::sized(thread_.argument(0), sizeof(Address));
    if (first_inaccessible(thread_, result, PROT_WRITE) != result.end)
      report_error(thread_, InvalidAccess{result.start, result.size(), true});
    if (guest::write(result.start, block.start)) shadow::define_addressable(result);
    give(0);
  }

  void free() {
    const Address address = thread_.argument(0);
    if (address == 0) return;
    const HeapBlock block = live_block(address);
    if (!block) return;
    if (block.record->allocator != kPlainMalloc || entry_.found.function != kPlainFree) check_pairing(block);
    release(block);
  }

  void reallocate() {
    const Address address = thread_.argument(0);
    if (address == 0) return allocate();
    const auto size = requested_size();
    if (!size) return fail(ENOMEM);
    const HeapBlock old = live_block(address);
    if (!old) return thread_.resume == site_.resume ? give(0) : void();
    check_pairing(old);
    if (*size == 0) report_error(thread_, ZeroSize{address});
    if (*size == 0 && shared_.process.options.realloc_zero_bytes_frees) {
      release(old);
      return give(0);
    }
    // It always moves, so that a stale pointer shows.
    const HeapBlock block =
        make_block(*size, requested_alignment(*size).value_or(0), arguments().wants_zeroes());
    if (!block) return fail(ENOMEM);
    const Range kept = Range::sized(old.start, std::min(old.size, block.size));
    if (shared_.options.track_origins) origins::copy(thread_, kept, block.start);
    shadow::copy(kept, block.start);
    tool::Heap::move_contents(kept, block.start);
    release(old);
    give(block.start);
  }

  void tell_size() {
    if (function_.operation == Operation::kRoundSize) return give(thread_.argument(0));
    const Address address = thread_.argument(0);
    const HeapBlock block = shared_.heap.find(address);
    if (!block && is_foreign(address)) return tool::decline(thread_, site_);
    give(block.is_live() && block.start == address ? block.size : 0);
  }

 private:
  tool::StackId capture_stack() {
    const Stopwatch watch(state_.activities, kStacks);
    return shared_.contexts.capture(thread_);
  }

  void give(std::uint64_t result) {
    thread_.gpr(x86::kRax) = result;
    state_.registers.define(x86::kRax);
  }

  [[gnu::cold]] void fail(int error) {
    if (function_.has(AllocatorFunction::kStoresResult)) return give(error);
    if (function_.family == Family::kMalloc) {
      thread_.gpr(x86::kRdi) = error;
      return thread_.redirect(shared_.fail_allocation);
    }
    if (error == EINVAL && function_.symbol.ends_with("nothrow_t")) return give(0);
    // The library's own operator calls the new-handler and throws.
    state_.retried_new = entry_.found.function;
    state_.retried_new_size = thread_.argument(0);
    tool::decline(thread_, site_);
  }

  [[gnu::cold]] void report_undefined_arguments() {
    const int first = std::countr_zero(state_.registers.dirty & entry_.argument_slots);
    report_error(thread_, UndefinedCondition{state_.registers.origin[first]});
    state_.registers.dirty &= ~entry_.argument_slots;
  }

  bool is_fishy(std::string_view name, std::uint64_t value) {
    if (static_cast<std::int64_t>(value) >= 0) [[likely]]
      return false;
    const bool is_retry = state_.retried_new != 0 && value - state_.retried_new_size < kGiB;
    if (!is_retry)
      report_error(thread_, FishySize{function_.display, name, static_cast<std::int64_t>(value)});
    return true;
  }

  tool::AllocatorArguments arguments() const { return {function_, thread_}; }

  std::optional<std::uint64_t> requested_size() {
    if (function_.count != kNo && is_fishy("nmemb", thread_.argument(function_.count))) return std::nullopt;
    if (is_fishy("size", thread_.argument(function_.size))) return std::nullopt;
    const std::uint64_t size = arguments().size();
    return size == UINT64_MAX ? std::nullopt : std::optional(size);
  }

  // 0 for the default; nothing if the call must fail.
  std::optional<std::uint64_t> requested_alignment(std::uint64_t size) {
    if (!arguments().gives_alignment()) return arguments().alignment();
    const char* rule = function_.has(AllocatorFunction::kStoresResult)
                           ? "non-zero, a power of 2 and a multiple of sizeof(void*)"
                       : function_.family == Family::kMalloc ? "power of 2"
                                                             : "non-zero and a power of 2";
    if (!arguments().is_given_alignment_valid())
      report_error(thread_, BadAlignment{arguments().given_alignment(), rule});
    if (size == 0 && function_.family == Family::kMalloc) report_error(thread_, ZeroSize{});
    return arguments().alignment();
  }

  HeapBlock make_block(std::uint64_t size, std::uint64_t alignment, bool zeroed) {
    const HeapBlock block = shared_.heap.allocate(
        *state_.heap_cache, size, std::max<std::uint64_t>(alignment, shared_.process.options.alignment));
    if (!block) return block;
    tool::BlockRecord& record = *block.record;
    record.allocated_at = capture_stack();
    record.allocator = entry_.found.function;
    record.tool_bits = (entry_.found.ambiguous ? kAmbiguous : 0) | std::bit_width(alignment)
                                                                       << kAlignmentShift;
    if (state_.retried_new != 0 && size - state_.retried_new_size <= alignment) [[unlikely]]
      record.allocator = std::exchange(state_.retried_new, 0);
    if (block.size_class == tool::Heap::kLarge) [[unlikely]] {
      const Range slot = shared_.heap.slot_of(block);
      shadow::fill({slot.start, block.start}, shadow::kNoAccess);
      shadow::fill({block.range().end, slot.end}, shadow::kNoAccess);
    }
    fill_block_shadow(block,
                      zeroed || !shared_.options.undef_value_errors ? shadow::kDefined : shadow::kUndefined);
    if (zeroed) {
      tool::Heap::zero(block);
    } else if (shared_.options.malloc_fill) {
      std::memset(pointer_to(block.start), *shared_.options.malloc_fill, size);
    }
    return block;
  }

  void release(const HeapBlock& block) {
    block.record->freed_at = capture_stack();
    block.record->deallocator = entry_.found.function;
    if (shared_.options.free_fill)
      std::memset(pointer_to(block.start), *shared_.options.free_fill, block.size);
    fill_block_shadow(block, shadow::kNoAccess);
    shared_.heap.free(*state_.heap_cache, block);
  }

  bool is_foreign(Address address) const {
    if (!entry_.found.has_own_blocks) return false;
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
    is_foreign(address) ? tool::decline(thread_, site_) : report_error(thread_, InvalidFree{address});
    return {};
  }

  void check_pairing(const HeapBlock& block) {
    const tool::BlockRecord& record = *block.record;
    if (entry_.found.ambiguous || (record.tool_bits & kAmbiguous) != 0) return;
    if (tool::allocator_functions()[record.allocator].family != function_.family)
      return report_error(thread_, MismatchedFree{block.start});
    if (function_.operation != Operation::kFree) return;
    if (function_.size != kNo && thread_.argument(function_.size) != block.size) {
      report_error(thread_, WrongSizeOrAlignment{function_, block.start, true,
                                                 thread_.argument(function_.size), block.size});
    }
    const std::uint64_t allocated = 1ULL << (record.tool_bits >> kAlignmentShift) >> 1;
    const std::uint64_t given = function_.alignment == kNo ? 0 : thread_.argument(function_.alignment);
    if (given != allocated && (function_.family != Family::kMalloc || given != 0)) {
      report_error(thread_, WrongSizeOrAlignment{function_, block.start, false, given, allocated});
    }
  }

  guest::Thread& thread_;
  const tool::Site& site_;
  const Entry& entry_;
  const AllocatorFunction& function_;
  Checker& shared_;
  ThreadState& state_;
};

template <void (AllocatorCall::*kOperation)()>
[[gnu::flatten]] void serve(guest::Thread& thread, const tool::Site& site) {
  const Stopwatch watch(state_of(thread).activities, kHeapCalls);
  (AllocatorCall(thread, site).*kOperation)();
}

tool::Helper helper_for(Operation operation) {
  switch (operation) {
    case Operation::kAllocate: return serve<&AllocatorCall::allocate>;
    case Operation::kFree: return serve<&AllocatorCall::free>;
    case Operation::kReallocate: return serve<&AllocatorCall::reallocate>;
    default: return serve<&AllocatorCall::tell_size>;
  }
}

std::uint64_t argument_slots(const AllocatorFunction& function) {
  constexpr std::array kArguments{x86::kRdi, x86::kRsi, x86::kRdx};
  std::uint64_t slots = slot_bit(x86::kRdi);
  for (const int index : {function.size, function.count,
                          function.has(AllocatorFunction::kJemallocFlags) ? kNo : function.alignment}) {
    if (index != kNo) slots |= slot_bit(kArguments[index]);
  }
  return slots;
}

}  // namespace

void intercept_allocators(const guest::Module& module, const debuginfo::ElfImage& image) {
  static std::mutex mutex;
  static tool::AllocatorFinder finder;
  static std::deque<Entry> entries;
  const std::lock_guard lock(mutex);
  for (const tool::FoundAllocator& found : finder.find(module, image)) {
    const AllocatorFunction& function = tool::allocator_functions()[found.function];
    const Entry& entry = entries.emplace_back(Entry{&function, found, argument_slots(function)});
    checker().process.translations->intercept(found.address,
                                              {helper_for(function.operation), address_of(&entry)});
  }
}

}  // namespace mylna::memcheck
