#pragma once

#include <vector>

#include "guest/thread.h"
#include "report/report.h"

namespace mylna::memcheck {

// What lies at `address`: the lines "Address 0x... is ...", with the stacks that belong to them.
std::vector<report::Note> describe_address(guest::Thread& thread, Address address);

}  // namespace mylna::memcheck
