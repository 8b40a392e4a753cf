#pragma once

#include "options/options.h"
#include "tool/block_builder.h"

namespace mylna::massif {

// Emits the block with the code that advances the thread's ticks. With --stacks it also calls
// `on_stack_moved` as the thread's bounds and fuel ask.
void instrument_block(tool::BlockBuilder& block, const options::MassifOptions& options,
                      tool::Helper on_stack_moved);

}  // namespace mylna::massif
