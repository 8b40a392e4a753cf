#pragma once

#include <vector>

#include "guest/thread.h"
#include "report/report.h"

namespace mylna::memcheck {

// What lies at `address`: the lines "Address 0x... is ...", with the stacks that belong to them.
std::vector<report::Note> describe_address(guest::Thread& thread, Address address);

// Whether the address is in the thread's own stack, below its red zone.
inline bool is_below_stack(const guest::Thread& thread, Address address) {
  return address >= thread.stack_low && address + 128 < thread.sp();
}

}  // namespace mylna::memcheck
