#include "tools/memcheck/checker.h"

#include "tools/memcheck/leaks/leak_search.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

toolkit::Heap::Settings heap_settings(const options::Options& options) {
  return {
      .red_zone = align_up(std::max(options.redzone_size, 1U), toolkit::Heap::kMinAlignment),
      .quarantine_bytes = options.memcheck.freelist_volume,
      .big_block_bytes = options.memcheck.freelist_big_blocks,
      .on_span =
          [](Range span) {
            madvise(shadow::of(span.start), span.size(), MADV_POPULATE_WRITE);
            std::memset(shadow::of(span.start), shadow::kNoAccess, span.size());
          },
      // The shadow's huge pages straddle the heap's, so the advice runs ahead.
      .on_dense = [](Range region) { madvise(shadow::of(region.start), 2 * region.size(), MADV_HUGEPAGE); },
      .on_vacant = [](Range region) { shadow::fill(region, shadow::kNoAccess); },
      .is_unwritten =
          [](Range block) {
            return *shadow::of(block.start + block.size() / 4) == shadow::kUndefined &&
                   *shadow::of(block.start + block.size() / 2) == shadow::kUndefined;
          },
      .early_bytes = options.memcheck.check_bounds ? 2 * kMiB : 0};
}

}  // namespace

Checker* the_checker;

Checker::Checker(tool::Process& owner)
    : process(owner),
      options(owner.options.memcheck),
      contexts(owner.reporter.frames_to_record()),
      allocator(owner, contexts, heap_settings(owner.options)) {
  for (const Range range : options.ignore_ranges) ignored.add(range);
}

report::Stack Checker::stack_of(toolkit::StackId callers, std::uint8_t allocator_function) const {
  return allocator_function == kClientAllocator ? stack_of(callers)
                                                : allocator.stack_of(callers, allocator_function);
}

void Checker::note_unaddressable(Range range) {
  if (check_stack_stores) return;
  bool on_a_stack = false;
  process.world.for_each_thread(
      [&](guest::Thread& thread) { on_a_stack |= thread.calls.home().overlaps(range); });
  if (on_a_stack && !check_stack_stores.exchange(true)) process.translations->invalidate(guest::kGuestSpace);
}

}  // namespace mylna::memcheck
