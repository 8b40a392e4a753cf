#pragma once

#include <algorithm>

#include "guest/layout.h"
#include "tools/memcheck/shadow/register_shadow.h"

// Which memory the guest may touch. The shadow alone does not say: dead stack is only undefined there, and
// unmapped memory is defined.
namespace mylna::memcheck {

// Whether the address is in the thread's own stack, below its red zone, where no request has opened it.
inline bool is_below_stack(const guest::Thread& thread, Address address) {
  if (address < thread.stack_low || address >= thread.sp() - guest::kRedZone) return false;
  const auto& opened = reinterpret_cast<const ThreadState*>(thread.tool_state.data())->opened_stack;
  return std::none_of(opened.begin(), opened.end(), [address](Range each) { return each.contains(address); });
}

// A red zone that has been written is made undefined again at the next call or return.
inline void note_store(guest::Thread& thread, Address address) {
  if (thread.sp() - address - 1 < guest::kRedZone) state_of(thread).red_zone_written = true;
}

// The first byte of the range that the guest may not access that way, or its end.
Address first_inaccessible(guest::Thread& thread, Range range, int access);

// Sets the shadow of those parts of a range from the program that are mapped.
void mark_memory(Range range, std::uint8_t pattern);
// mprotect makes defined what the program has marked as unaddressable. Red zones and freed blocks of malloc's
// stay.
void end_marked_no_access(Range range);

}  // namespace mylna::memcheck
