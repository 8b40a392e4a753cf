#include "os/memory/memory_advice.h"

#include <cerrno>

#include "base/range_set.h"
#include "base/raw_syscall.h"
#include "guest/layout.h"
#include "os/memory/mapping_records.h"

namespace mylna::os {
namespace {

constexpr int kGuardInstall = 102;

// Never destroyed, since other threads unmap memory while the process exits.
RangeSet& wiped_by_fork = *new RangeSet;
RangeSet& dropped_by_fork = *new RangeSet;

std::atomic<int> future_locking;  // mlockall's flags, while they apply to new mappings

long lock_mapping(const guest::Mapping& mapping, int flags) {
  const Range range = mapping.range;
  const long result = raw_syscall(SYS_mlock2, range.start, range.size(), MLOCK_ONFAULT);
  // As for mlockall, a page that cannot be filled is no error.
  if (result == 0 && (flags & MCL_ONFAULT) == 0) raw_syscall(SYS_mlock, range.start, range.size());
  return result;
}

void note_advice(int advice, Range range) {
  switch (advice) {
    case MADV_DONTNEED:
    case MADV_DONTNEED_LOCKED:
    case MADV_REMOVE:
    case kGuardInstall:
      if (holds_code(range)) process().translations->invalidate(range);
      return tool().on_memory_written(range);
    default: break;
  }
  const auto lock = process().space.lock();
  if (advice == MADV_WIPEONFORK) wiped_by_fork.add(range);
  if (advice == MADV_KEEPONFORK) wiped_by_fork.remove(range);
  if (advice == MADV_DONTFORK) dropped_by_fork.add(range);
  if (advice == MADV_DOFORK) dropped_by_fork.remove(range);
}

}  // namespace

long advise_memory(Thread& thread, const Call& call) {
  if (!guest::in_guest_space(call.args[0], call.args[1]))
    return call.args[0] % kPageSize != 0 ? -EINVAL : -ENOMEM;
  const long result = blocking_syscall(thread, call);
  // The kernel applies the advice on both sides of a hole.
  if (result != 0 && result != -ENOMEM) return result;
  for (const guest::Mapping& mapping :
       process().space.within(Range::sized(call.args[0], page_up(call.args[1]))))
    note_advice(static_cast<int>(call.args[2]), mapping.range);
  return result;
}

// The real call would try to fill terabytes of shadow.
long lock_all_memory(int flags) {
  if ((flags & (MCL_CURRENT | MCL_FUTURE)) == 0 || (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) != 0)
    return -EINVAL;
  const auto lock = process().space.lock();
  for (const guest::Mapping& mapping :
       process().space.within((flags & MCL_CURRENT) != 0 ? guest::kGuestSpace : Range{})) {
    // These are mapped far beyond their use.
    if (mapping.kind == guest::Mapping::Kind::kHeap || guest::kMainStackZone.contains(mapping.range.start))
      continue;
    if (const long result = lock_mapping(mapping, flags); result != 0) return result;
  }
  future_locking = (flags & MCL_FUTURE) != 0 ? flags : 0;
  return 0;
}

long lock_new_mapping(const guest::Mapping& mapping) {
  const int flags = future_locking;
  return flags == 0 || guest::kMainStackZone.contains(mapping.range.start) ||
                 lock_mapping(mapping, flags) == 0
             ? 0
             : -EAGAIN;
}

void stop_locking_new_mappings() { future_locking = 0; }

void copy_fork_advice(Address from, Range to) {
  for (RangeSet* advised : {&wiped_by_fork, &dropped_by_fork}) {
    if (advised->contains(Range::sized(from, 1))) advised->add(to);
  }
}

void forget_fork_advice(Range range) {
  wiped_by_fork.remove(range);
  dropped_by_fork.remove(range);
}

void follow_fork_advice() {
  stop_locking_new_mappings();
  for (const Range range : wiped_by_fork.ranges()) note_advice(MADV_DONTNEED, range);
  for (const Range range : dropped_by_fork.ranges()) {
    drop_code(range);
    const auto lock = process().space.lock();
    record_unmapping(range);
  }
}

}  // namespace mylna::os
