#pragma once

#include "tools/helgrind/memory/sites.h"
#include "tools/helgrind/thread_state.h"

// What follows from an access: a record, synchronisation, or a report. These save the extended state
// themselves if they come to need a library.
namespace mylna::helgrind {

// A load comes here after it has run, and a store before. So whoever reads a value finds its writer's record.
void check_access(ThreadState& thread, Range range, const Site& site, toolkit::StackId context);
// Translated code checks and records an access in two steps, with maybe a page fault between them. Threads
// that start together wait for the same translations and faults, and so would often miss each other. This
// makes the thread's next accesses come to check_access, which then holds the granule's lock.
void begin_locked_checks(ThreadState& thread);
// A write that ends the memory's life, and so spends no shadow memory on a large block.
void check_release_of_memory(ThreadState& thread, Range range, const Site& site, toolkit::StackId context);

enum class Ordering : std::uint8_t { kAcquire = 1, kRelease = 2, kBoth = 3 };
// Makes the bytes atomic from now on, and orders the thread with the others that have used them.
void synchronise_on_word(ThreadState& thread, Range range, Ordering ordering);

// The memory starts a new life, with no past and no locks. It uses libraries.
void forget_memory(Detector& detector, Range range);

}  // namespace mylna::helgrind
