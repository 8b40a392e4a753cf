#pragma once

#include <cstdint>

#include "guest/thread.h"
#include "toolkit/heap/allocator.h"

namespace mylna::massif {

struct Account;

// The end of a vfork rolls this back, so whatever must agree with the ledger is in the Account.
// Time that is not on the shared clock yet is in the thread's ticks.
struct ThreadState {
  // With --stacks, translated code calls the tool when rsp leaves these bounds or the fuel runs out.
  Address lowest_sp, highest_sp;
  std::int64_t fuel;  // in instructions

  Account* account;
  toolkit::AllocatorThread allocator;
  Address last_block;  // that this thread allocated
};

inline ThreadState& state_of(guest::Thread& thread) { return thread.state<ThreadState>(); }

}  // namespace mylna::massif
