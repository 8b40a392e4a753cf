#pragma once

#include "os/kernel.h"

// Calls that tell the kernel how to treat mapped memory.
namespace mylna::os {

long advise_memory(Thread& thread, const Call& call);
long lock_all_memory(int flags);
// Applies MCL_FUTURE. After a failure the mapping must be undone.
long lock_new_mapping(const guest::Mapping& mapping);
void stop_locking_new_mappings();

// MADV_WIPEONFORK and MADV_DONTFORK last as long as their mapping. These two need the address space's lock.
void copy_fork_advice(Address from, Range to);
void forget_fork_advice(Range range);
// In the child: records what the kernel has cleared or left out.
void follow_fork_advice();

}  // namespace mylna::os
