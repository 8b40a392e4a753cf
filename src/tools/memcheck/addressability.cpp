#include "tools/memcheck/addressability.h"

#include "tools/memcheck/checker.h"
#include "tools/memcheck/shadow.h"

namespace mylna::memcheck {

Address first_inaccessible(guest::Thread& thread, Range range, int access) {
  if (is_below_stack(thread, range.start)) return range.start;
  const Range mapped{range.start, checker().process.space.first_without(range, access)};
  return mapped.empty() ? range.start : mapped.start + shadow::addressable_prefix(mapped);
}

void mark_memory(Range range, std::uint8_t pattern) {
  if (range.empty()) return;
  for (const guest::Mapping& mapping : checker().process.space.within(range))
    shadow::fill(mapping.range, pattern);
  if (pattern == shadow::kNoAccess) checker().note_unaddressable(range);
}

}  // namespace mylna::memcheck
