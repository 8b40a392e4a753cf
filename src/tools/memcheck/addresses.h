#pragma once

#include <vector>

#include "guest/thread.h"
#include "report/report.h"

namespace mylna::memcheck {

// What lies at `address`: the lines "Address 0x... is ...", with the stacks that belong to them.
std::vector<report::Note> describe_address(guest::Thread& thread, Address address);

// The first of those lines, for an address in or beside a block.
std::string place_in_block(Address address, Range block, std::string_view noun, std::string_view state);

}  // namespace mylna::memcheck
