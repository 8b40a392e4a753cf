#pragma once

#include <vector>

#include "sampler/code_map.h"
#include "sampler/registers.h"
#include "sampler/stack_memory.h"

namespace mylna::sampler {

inline constexpr std::size_t kMaxStackDepth = 10'000;

struct Stack {
  enum class End {
    kWhole,
    kCut,     // at the end of the copy, or at kMaxStackDepth
    kBroken,  // in code with neither unwind tables nor a frame pointer
  };

  std::vector<CodeLocation> frames;  // innermost first; a caller's address lies inside its call
  End end = End::kWhole;
  bool in_kernel = false;
  std::vector<Address> kernel_frames;  // as `frames`, where they can be named
};

// Follows the call frame information, and frame pointers where code has none.
Stack unwind(Registers registers, StackMemory& memory, CodeMap& code);

}  // namespace mylna::sampler
