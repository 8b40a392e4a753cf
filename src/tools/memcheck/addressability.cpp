#include "tools/memcheck/addressability.h"

#include "tools/memcheck/checker.h"
#include "tools/memcheck/shadow.h"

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

}  // namespace

Address first_inaccessible(guest::Thread& thread, Range range, int access) {
  if (is_below_stack(thread, range.start)) return range.start;
  const Range mapped{range.start, checker().process.space.first_without(range, access)};
  return mapped.empty() ? range.start : mapped.start + shadow::addressable_prefix(mapped);
}

void mark_memory(Range range, std::uint8_t pattern) {
  if (range.empty()) return;
  for (const guest::Mapping& mapping : checker().process.space.within(range))
    shadow::fill(mapping.range, pattern);
  if (guest::Thread* thread = guest::Thread::current())
    note_opened_stack(*thread, range, pattern != shadow::kNoAccess);
  if (pattern == shadow::kNoAccess) checker().note_unaddressable(range);
}

}  // namespace mylna::memcheck
