#include "tools/memcheck/shadow/addressability.h"

#include "tools/memcheck/checker.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

// Dead stack and undefined stack have the same shadow, so the thread keeps what is not dead.
void note_opened_stack(guest::Thread& thread, Range range, bool is_open) {
  auto& opened = state_of(thread).opened_stack;
  const Range dead = range.clipped_to({thread.stack_low, thread.sp() - guest::kRedZone});
  if (dead.empty()) return;
  std::replace_if(
      opened.begin(), opened.end(), [dead](Range each) { return dead.contains(each); }, Range{});
  if (!is_open) return;
  std::shift_right(opened.begin(), opened.end(), 1);
  opened.front() = dead;
}

// Rounded out, so that there are few ranges and most marks find theirs there already.
constexpr std::uint64_t kMarkGranule = 1 * kMiB;
std::mutex marked_mutex;
RangeSet& marked_no_access = *new RangeSet;

void note_marked_no_access(Range range) {
  const Range near{align_down(range.start, kMarkGranule), align_up(range.end, kMarkGranule)};
  const std::lock_guard lock(marked_mutex);
  if (!marked_no_access.contains(near)) marked_no_access.add(near);
}

void define_no_access(Range range) {
  while (!range.empty()) {
    range.start += shadow::addressable_prefix(range);
    if (range.empty()) return;
    Address end = range.start;
    shadow::for_each_piece(range, [&end](Range piece, int pattern) {
      if (piece.start != end) return;
      if (pattern == shadow::kNoAccess) end = piece.end;
      while (pattern < 0 && end < piece.end && *shadow::of(end) == shadow::kNoAccess) ++end;
    });
    shadow::fill({range.start, end}, shadow::kDefined);
    range.start = end;
  }
}

}  // namespace

Address first_inaccessible(guest::Thread& thread, Range range, int access) {
  if (is_below_stack(thread, range.start)) return range.start;
  const Range mapped{range.start, checker().process.space.first_without(range, access)};
  return mapped.empty() ? range.start : mapped.start + shadow::addressable_prefix(mapped);
}

void mark_memory(Range range, std::uint8_t pattern) {
  if (range.empty()) return;
  for (const guest::Mapping& mapping : checker().process.space.within(range)) {
    shadow::fill(mapping.range, pattern);
    // Loads of a file's constants go unchecked while they are defined.
    if (pattern == shadow::kDefined || !mapping.path || mapping.allows(PROT_WRITE)) continue;
    checker().has_marked_constants = true;
    checker().process.translations->invalidate(mapping.range);
  }
  if (guest::Thread* thread = guest::Thread::current())
    note_opened_stack(*thread, range, pattern != shadow::kNoAccess);
  if (pattern != shadow::kNoAccess) return;
  checker().note_unaddressable(range);
  note_marked_no_access(range.clipped_to(guest::kGuestSpace));
}

void end_marked_no_access(Range range) {
  if (guest::kHeapZone.contains(range.start)) {
    const toolkit::HeapBlock block = checker().heap.find(range.start);
    if (!block.is_live()) return;
    range = range.clipped_to(block.range());
  }
  if (range.empty()) return;
  std::unique_lock lock(marked_mutex);
  const std::vector<Range> parts = marked_no_access.within(range);
  lock.unlock();
  for (const Range part : parts) define_no_access(part);
}

}  // namespace mylna::memcheck
