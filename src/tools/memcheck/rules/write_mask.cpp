#include "tools/memcheck/rules/write_mask.h"

#include <xmmintrin.h>

namespace mylna::memcheck {
namespace {

// The destination's value, had the instruction run with this mask.
VectorBytes value_under_mask(Step& step, std::uint64_t mask) {
  constexpr std::size_t kMxcsrInImage = 24;
  constexpr std::uint32_t kNoTraps = 0x1F80;
  const x86::Instruction& instruction = step.instruction;
  ReplayFile file;
  file.mask = mask;
  for (int index = 0; index < instruction.operand_count; ++index) {
    const Operand& operand = step.operand(index);
    if (operand.is_immediate()) continue;
    // A comparison's destination may be its mask too, and is loaded after it.
    file.of(instruction, index) =
        operand.is(x86::RegisterClass::kMask) ? from_word(mask) : step.value_bytes(operand);
  }
  step.thread.save_extended_state();
  // The program's rounding, and its treatment of denormals.
  const auto programs =
      static_cast<std::uint32_t>(word_at(&guest::extended_image(step.thread)[kMxcsrInImage]));
  const std::uint32_t own = _mm_getcsr();
  _mm_setcsr(programs | kNoTraps);
  step.plan.replay(&file);
  _mm_setcsr(own);
  return file.of(instruction, 0);
}

}  // namespace

VectorBytes changed_by_write_mask(Step& step, Shadowed mask) {
  // Memory that the mask leaves out has not been read, and may not exist.
  const Operand* memory = step.instruction.memory_operand();
  const bool lacks_input = memory != nullptr && mask.max() != mask.value &&
                           x86::shape_of(step.instruction, *memory) == x86::Access::Shape::kMasked;
  if (step.plan.replay == nullptr || lacks_input || !step.operand(0).is_register()) return all_bytes_if(true);
  VectorBytes changed = value_under_mask(step, mask.min());
  const VectorBytes other = value_under_mask(step, mask.max());
  for (int byte = 0; byte < step.operand(0).width; ++byte) changed[byte] ^= other[byte];
  return changed;
}

void write_lanes(Step& step, VectorBytes result, int lanes, int element) {
  const Operand& to = step.operand(0);
  const Shadowed mask = step.write_mask().masked(low_bits(lanes));
  const VectorBytes changed = mask.undefined != 0 ? changed_by_write_mask(step, mask) : VectorBytes{};
  if (to.is(x86::RegisterClass::kMask) && step.instruction.encoding == x86::Encoding::kEvex) {
    std::uint64_t bits = 0;
    for (int lane = 0; lane < lanes; ++lane)
      bits |= std::uint64_t{any_in(result, lane * element, element) ? 1U : 0U} << lane;
    return step.set(to, (bits & mask.max()) | (mask.undefined & word_at(changed.data())));
  }
  if (step.instruction.mask != 0) {
    const VectorBytes old =
        step.instruction.zeroing || to.is_memory() ? VectorBytes{} : step.undefined_bytes(to);
    for (int byte = 0; byte < lanes * element; ++byte) {
      const auto in = [lane = byte / element](std::uint64_t bits) { return all_if((bits >> lane & 1) != 0); };
      result[byte] = (result[byte] & in(mask.max())) | (old[byte] & ~in(mask.min())) |
                     (changed[byte] & in(mask.undefined));
    }
  }
  step.set_bytes(to, result);
}

}  // namespace mylna::memcheck
