#include "os/memory_advice.h"

#include <cerrno>

#include "base/range_set.h"
#include "base/raw_syscall.h"
#include "guest/layout.h"
#include "os/mapping_records.h"

namespace mylna::os {
namespace {

constexpr int kGuardInstall = 102;

// Never destroyed, since other threads unmap memory while the process exits.
RangeSet& wiped_by_fork = *new RangeSet;
RangeSet& dropped_by_fork = *new RangeSet;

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

// The real call would try to fill terabytes of shadow. Later mappings are not locked.
long lock_all_memory(int flags) {
  if ((flags & (MCL_CURRENT | MCL_FUTURE)) == 0 || (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) != 0)
    return -EINVAL;
  if ((flags & MCL_CURRENT) == 0) return 0;
  for (const guest::Mapping& mapping : process().space.within(guest::kGuestSpace)) {
    if (!mapping.allows(PROT_READ) || mapping.kind == guest::Mapping::Kind::kHeap ||
        mapping.kind == guest::Mapping::Kind::kStack)
      continue;
    const long result = raw_syscall(SYS_mlock2, mapping.range.start, mapping.range.size(), MLOCK_ONFAULT);
    if (result != 0) return result;
  }
  return 0;
}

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
  for (const Range range : wiped_by_fork.ranges()) note_advice(MADV_DONTNEED, range);
  for (const Range range : dropped_by_fork.ranges()) {
    drop_code(range);
    const auto lock = process().space.lock();
    record_unmapping(range);
  }
}

}  // namespace mylna::os
