#pragma once

#include "ir/region.h"
#include "options/options.h"

namespace mylna::massif {

// Adds the code that keeps a thread's clock. With --stacks, `add_stack_call` adds the call that is made when
// the stack pointer leaves its bounds.
void instrument_region(ir::Region& region, const options::MassifOptions& options,
                       void (*add_stack_call)(ir::Sequence&));

}  // namespace mylna::massif
