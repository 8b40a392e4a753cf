#pragma once

#include "tools/memcheck/rules/step.h"

// Definedness through AVX-512's write masks. As for a conditional move, an undefined bit of the mask makes
// those bits of its element undefined in which the two choices may differ.
namespace mylna::memcheck {

// The bits of the destination register that change when the undefined bits of `mask` go from all 0 to all 1.
// All of them, if that cannot be found out.
VectorBytes changed_by_write_mask(Step& step, Shadowed mask);

// Writes `lanes` elements through the write mask. A mask register gets one bit for each.
void write_lanes(Step& step, VectorBytes result, int lanes, int element);

}  // namespace mylna::memcheck
