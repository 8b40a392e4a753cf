#pragma once

#include <optional>
#include <vector>

#include "x86/instruction.h"

namespace mylna::memcheck::bounds {

class CheckedModule;

// From %fs.
inline constexpr std::int64_t kCanaryOffset = 0x28;
// Larger functions are not analysed.
inline constexpr std::uint64_t kLargestFunction = 128 * kKiB;

// As far as the bytes can be read and decoded.
std::vector<x86::Instruction> decode_code(Range code);
// Whether it sets the stack pointer as alloca does, or the end of an array of varying length.
bool grows_frame(const x86::Instruction& instruction);

// The control-flow graph of a function, with the parts that its compiler has moved out of the way. It may
// have edges that are never taken.
struct FunctionCode {
  struct Block {
    std::uint32_t first, end;  // of the instructions
    std::vector<std::uint32_t> successors, predecessors;
    bool is_entry = false;  // it may be reached in ways that the graph does not show
  };
  struct Loop {
    // In the order of the code, from the header on, which is its only way in. Inner loops are included.
    std::vector<std::uint32_t> blocks;
    std::vector<std::uint32_t> own_blocks;  // that are in no inner loop
    std::uint32_t nest;                     // a block of the outermost loop that it is in
  };

  // Nothing if its branches are not all known.
  static std::optional<FunctionCode> read(CheckedModule& module, Range code);

  std::span<const x86::Instruction> instructions_of(const Block& block) const {
    return std::span(instructions).subspan(block.first, block.end - block.first);
  }
  std::vector<Loop> loops() const;

  std::vector<Range> pieces;
  std::vector<x86::Instruction> instructions;
  std::vector<Block> blocks;
  bool has_frame_pointer = false;
  bool seems_unoptimised = false;  // which only the debug information can confirm
};

}  // namespace mylna::memcheck::bounds
