#pragma once

#include "toolkit/heap/allocator.h"

namespace mylna::dhat {

// Instructions that are not on the shared clock yet are in the thread's ticks.
struct ThreadState {
  Address counters;  // the thread's own: see access_counts.h
  toolkit::AllocatorThread allocator;
};

inline ThreadState& state_of(guest::Thread& thread) { return thread.state<ThreadState>(); }

}  // namespace mylna::dhat
