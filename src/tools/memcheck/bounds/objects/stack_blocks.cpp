#include "tools/memcheck/bounds/objects/stack_blocks.h"

#include <array>

namespace mylna::memcheck::bounds {
namespace {

struct StackBlock {
  Range range;
  Address entry, rbp;
};
thread_local std::array<StackBlock, 16> stack_blocks;

}  // namespace

// It takes a free place, or that of the outermost.
void add_stack_block(Range block, Address entry, Address rbp) {
  StackBlock* place = stack_blocks.data();
  for (StackBlock& each : stack_blocks) {
    if (each.range.start - 1 > place->range.start - 1) place = &each;
  }
  *place = {block, entry, rbp};
}

void drop_stack_blocks_below(Address sp) {
  for (StackBlock& block : stack_blocks) {
    if (block.range.start < sp) block.range = {};
  }
}

std::optional<Range> stack_block_at(Address address, Address entry, Address rbp) {
  for (const StackBlock& block : stack_blocks) {
    if (block.range.contains(address) && block.entry == entry && block.rbp == rbp) return block.range;
  }
  return std::nullopt;
}

}  // namespace mylna::memcheck::bounds
