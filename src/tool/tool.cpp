#include "tool/tool.h"

#include "tool/block_builder.h"

namespace mylna::tool {

void Tool::instrument(BlockBuilder& block) {
  block.enter();
  for (const x86::Instruction& instruction : block.instructions()) {
    block.begin(instruction);
    block.emit_guest(instruction);
  }
}

}  // namespace mylna::tool
