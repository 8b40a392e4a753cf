#include "tools/memcheck/heap/allocator.h"

#include <bit>

#include "toolkit/heap/allocator_front_end.h"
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
constexpr std::int8_t kNo = AllocatorFunction::kNo;

// The first two rows of allocator_functions().
constexpr std::uint8_t kPlainMalloc = 0, kPlainFree = 1;

class HeapChecks : public toolkit::AllocatorHooks {
 public:
  static constexpr bool kKeepsFreeStacks = true;
  static constexpr bool kChecksPointers = true;

  explicit HeapChecks(Checker& shared) : shared_(shared) {}

  static toolkit::AllocatorThread& allocator_state(guest::Thread& thread) {
    return state_of(thread).allocator;
  }

  static Stopwatch enter(const Call& call) {
    RegisterShadow& registers = registers_of(call.thread);
    if (const std::uint64_t undefined = registers.dirty & call.entry.argument_registers; undefined != 0)
        [[unlikely]] {
      report_error(call.thread, UndefinedCondition{registers.origin[std::countr_zero(undefined)]});
      registers.dirty &= ~undefined;
    }
    return {state_of(call.thread).activities, kHeapCalls};
  }

  toolkit::StackId capture_stack(const Call& call) {
    const Stopwatch watch(state_of(call.thread).activities, kStacks);
    return shared_.contexts.capture(call.thread);
  }

  static void on_result(const Call& call) { registers_of(call.thread).define(x86::kRax); }

  static void before_result_stored(const Call& call, Range range) {
    if (first_inaccessible(call.thread, range, PROT_WRITE) != range.end)
      report_error(call.thread, InvalidAccess{range.start, range.size(), true});
  }

  void on_allocated(const Call& call, const HeapBlock& block, std::uint64_t alignment) {
    toolkit::BlockRecord& record = *block.record;
    shared_.memory_tree.note_allocation(record.allocated_at, toolkit::MemoryTree::block(block.size));
    const bool is_ambiguous =
        call.entry.found.ambiguous ||
        (record.allocator != call.entry.found.function &&
         toolkit::allocator_functions()[record.allocator].has(AllocatorFunction::kAnyFamily));
    record.tool_bits = (is_ambiguous ? kAmbiguous : 0) | std::bit_width(alignment) << kAlignmentShift;
    const bool zeroed = call.arguments().wants_zeroes();
    fill_block_shadow(block,
                      zeroed || !shared_.options.undef_value_errors ? shadow::kDefined : shadow::kUndefined);
    if (!zeroed && shared_.options.malloc_fill)
      std::memset(pointer_to(block.start), *shared_.options.malloc_fill, block.size);
  }

  void on_freed(const Call& /*call*/, const HeapBlock& block) {
    shared_.memory_tree.note_free(block.record->freed_at, toolkit::MemoryTree::block(block.size));
    if (shared_.options.free_fill)
      std::memset(pointer_to(block.start), *shared_.options.free_fill, block.size);
    fill_block_shadow(block, shadow::kNoAccess);
  }

  void on_contents_moving(const Call& call, Range from, Address to) const {
    if (shared_.options.track_origins) origins::copy(call.thread, from, to);
    shadow::copy(from, to);
  }

  static void on_negative_size(const Call& call, std::string_view name, std::uint64_t value) {
    report_error(call.thread,
                 FishySize{call.entry.function->display, name, static_cast<std::int64_t>(value)});
  }

  static void on_bad_alignment(const Call& call) {
    const char* rule = call.shape.has(AllocatorFunction::kStoresResult)
                           ? "non-zero, a power of 2 and a multiple of sizeof(void*)"
                       : call.entry.function->family == Family::kMalloc ? "power of 2"
                                                                        : "non-zero and a power of 2";
    report_error(call.thread, BadAlignment{call.arguments().given_alignment(), rule});
  }

  static void on_size_zero(const Call& call, Address reallocated) {
    report_error(call.thread, ZeroSize{reallocated});
  }
  static void on_invalid_free(const Call& call, Address address) {
    report_error(call.thread, InvalidFree{address});
  }

  static void check_pairing(const Call& call, const HeapBlock& block) {
    const toolkit::BlockRecord& record = *block.record;
    if (record.allocator == kPlainMalloc && call.entry.found.function == kPlainFree) return;
    if (call.entry.found.ambiguous || (record.tool_bits & kAmbiguous) != 0) return;
    const AllocatorFunction& function = *call.entry.function;
    const Family family = toolkit::allocator_functions()[record.allocator].family;
    if (family != function.family) {
      const toolkit::Allocator& allocator = call.allocator;
      const bool is_operator_in_disguise =
          family == Family::kMalloc
              ? record.allocated_at != 0 &&
                    allocator.hides_operators(allocator.contexts.top(record.allocated_at))
              : function.family == Family::kMalloc && allocator.hides_operators(call.return_address());
      return is_operator_in_disguise ? void() : report_error(call.thread, MismatchedFree{block.start});
    }
    const AllocatorFunction& shape = call.shape;
    if (shape.operation != AllocatorFunction::Operation::kFree) return;
    if (shape.size != kNo && call.thread.argument(shape.size) != block.size) {
      report_error(call.thread, WrongSizeOrAlignment{function, block.start, true,
                                                     call.thread.argument(shape.size), block.size});
    }
    const std::uint64_t allocated = 1ULL << (record.tool_bits >> kAlignmentShift) >> 1;
    const std::uint64_t given = shape.alignment == kNo ? 0 : call.thread.argument(shape.alignment);
    if (given != allocated && (function.family != Family::kMalloc || given != 0))
      report_error(call.thread, WrongSizeOrAlignment{function, block.start, false, given, allocated});
  }

 private:
  Checker& shared_;
};

}  // namespace

toolkit::ModuleAllocators intercept_allocators(Checker& shared, const guest::Module& module,
                                               const debuginfo::ElfImage& image) {
  static HeapChecks checks(shared);
  return shared.allocator.on_module_loaded(checks, module, image);
}

}  // namespace mylna::memcheck
