#pragma once

#include "tools/memcheck/rules/step.h"
#include "tools/memcheck/rules/write_mask.h"

// What the rules for the vector, MMX and mask registers share.
namespace mylna::memcheck {

// The inputs of an instruction with two: the destination is the first, unless it has sources of its own.
struct Sources {
  int first, last;
};

inline Sources sources_of(const Step& step) {
  int last = step.instruction.operand_count - 1;
  while (step.operand(last).is_immediate()) --last;
  return {std::max(last - 1, 0), last};
}

struct Lanes {
  VectorBytes value, undefined;

  Lanes(Step& step, int index)
      : value(step.value_bytes(step.operand(index))), undefined(step.undefined_bytes(step.operand(index))) {}
  Shadowed at(int lane, int size) const {
    return {lane_of(value, lane, size), lane_of(undefined, lane, size)};
  }
};

inline int vector_size(const Step& step) {
  const Operand& sized = step.operand(0).is(x86::RegisterClass::kMask) ? step.operand(1) : step.operand(0);
  return sized.is_register()          ? sized.width
         : step.instruction.broadcast ? evex_length(step.instruction)
                                      : sized.size;
}

}  // namespace mylna::memcheck
