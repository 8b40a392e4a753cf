#pragma once

#include <optional>

#include "base/address.h"

// The latest blocks that alloca has made in this thread's unoptimised functions. Nothing here uses a library.
namespace mylna::memcheck::bounds {

// The function, which begins at `entry`, has its frame pointer at `rbp`.
void add_stack_block(Range block, Address entry, Address rbp);
void drop_stack_blocks_below(Address sp);
std::optional<Range> stack_block_at(Address address, Address entry, Address rbp);

}  // namespace mylna::memcheck::bounds
