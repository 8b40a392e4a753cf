#pragma once

#include "tools/memcheck/rules/step.h"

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

// Writes `lanes` elements through the write mask. A mask register gets one bit for each.
inline void write_lanes(Step& step, VectorBytes result, int lanes, int element) {
  const Operand& to = step.operand(0);
  const Shadowed mask = step.write_mask();
  if (to.is(x86::RegisterClass::kMask) && step.instruction.encoding == x86::Encoding::kEvex) {
    std::uint64_t bits = 0;
    for (int lane = 0; lane < lanes; ++lane)
      bits |= std::uint64_t{any_in(result, lane * element, element) ? 1U : 0U} << lane;
    return step.set(to, ((bits & mask.max()) | mask.undefined) & low_bits(lanes));
  }
  if (step.instruction.mask != 0) {
    const VectorBytes old =
        step.instruction.zeroing || to.is_memory() ? VectorBytes{} : step.undefined_bytes(to);
    for (int byte = 0; byte < lanes * element; ++byte) {
      const int lane = byte / element;
      result[byte] = ((mask.value >> lane & 1) != 0 ? result[byte] : old[byte]) |
                     all_if((mask.undefined >> lane & 1) != 0);
    }
  }
  step.set_bytes(to, result);
}

inline int vector_size(const Step& step) {
  const Operand& sized = step.operand(0).is(x86::RegisterClass::kMask) ? step.operand(1) : step.operand(0);
  return sized.is_register()          ? sized.width
         : step.instruction.broadcast ? evex_length(step.instruction)
                                      : sized.size;
}

}  // namespace mylna::memcheck
