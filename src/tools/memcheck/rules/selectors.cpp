#include "tools/memcheck/rules/selectors.h"

#include "tools/memcheck/rules/step.h"

namespace mylna::memcheck {
namespace {

bool is_unsure(Selector selector, Shadowed control, int element, int vector) {
  const auto any_of = [&control](std::uint64_t bits) { return (control.undefined & bits) != 0; };
  switch (selector) {
    case kSignBit: return any_of(sign_bit(element));
    case kOneCount:
    case kCounts: return control.undefined != 0 && control.min() < 8U * element;
    case kWrapCounts: return any_of(8 * element - 1);
    case kBitOffsets: return any_of(63);
    case kByteIndices: return control.min() < 0x80 && any_of(0x80 | (std::min(vector, 16) - 1));
    case kNearIndices: return any_of(element == 8 ? 2 : 3);
    case kIndices: return any_of(vector / element - 1);
    case kPairIndices: return any_of(2 * vector / element - 1);
  }
  return true;
}

// The number of mask bits that the instruction looks at.
int masked_lanes(const x86::Instruction& instruction, int element) {
  const Operand& from = instruction.operand[1];
  switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_VMOVSH:
    case ZYDIS_MNEMONIC_VMOVSS:
    case ZYDIS_MNEMONIC_VMOVSD: return 1;
    case ZYDIS_MNEMONIC_VPMOVQD:
    case ZYDIS_MNEMONIC_VPMOVQW:
    case ZYDIS_MNEMONIC_VPMOVQB: return from.width / 8;
    case ZYDIS_MNEMONIC_VPMOVDW:
    case ZYDIS_MNEMONIC_VPMOVDB: return from.width / 4;
    case ZYDIS_MNEMONIC_VPMOVWB: return from.width / 2;
    default: return instruction.operand[0].width / element;
  }
}

}  // namespace

VectorBytes blurred_by_control(const x86::Instruction& instruction, const Rule& rule,
                               const VectorBytes& value, const VectorBytes& undefined) {
  const auto selector = static_cast<Selector>(rule.detail);
  const int element = rule.element;
  VectorBytes unsure{};
  for (int lane = 0; lane < 64 / element; ++lane) {
    const auto part = [&](const VectorBytes& bytes) {
      return selector == kOneCount ? lane_of(bytes, 0, 8) : lane_of(bytes, lane, element);
    };
    set_lane(
        unsure, lane, element,
        all_if(is_unsure(selector, {part(value), part(undefined)}, element, instruction.operand[0].width)));
  }
  return unsure;
}

VectorBytes blurred_by_write_mask(const x86::Instruction& instruction, Shadowed mask) {
  const int element = std::clamp<int>(instruction.operand[0].element, 1, 8);
  const int lanes = masked_lanes(instruction, element);
  std::uint64_t blurred = mask.undefined & low_bits(lanes);
  if (blurred != 0 && instruction.category == ZYDIS_CATEGORY_EXPAND) {
    // Each later element that is written takes a source that may have moved.
    blurred = mask.max() & ~low_bits(std::countr_zero(blurred));
  } else if (blurred != 0 && instruction.category == ZYDIS_CATEGORY_COMPRESS) {
    blurred = low_bits(std::popcount(mask.max() & low_bits(lanes))) &
              ~low_bits(std::popcount(mask.value & low_bits(std::countr_zero(blurred))));
  }
  VectorBytes unsure{};
  for (int lane = 0; lane < lanes; ++lane)
    set_lane(unsure, lane, element, all_if((blurred >> lane & 1) != 0));
  return unsure;
}

}  // namespace mylna::memcheck
