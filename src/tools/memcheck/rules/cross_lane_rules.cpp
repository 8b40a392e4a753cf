// Definedness through vector instructions that combine several elements into one, and leave others out.

#include "tools/memcheck/rules/lanes.h"
#include "tools/memcheck/rules/table.h"

namespace mylna::memcheck {
namespace {

// For each four bytes of a result's sixteen: a bit for each four of the first source that they depend on, and
// above those, one for each four of the last.
using Dependencies = std::array<std::uint8_t, 4>;

void smear_by(Step& step, Dependencies dependencies) {
  const auto [first, last] = sources_of(step);
  const std::array inputs{step.undefined_bytes(step.operand(first)),
                          step.undefined_bytes(step.operand(last))};
  VectorBytes result{};
  for (int lane = 0; lane < vector_size(step) / 4; ++lane) {
    bool undefined = false;
    for (int input = 0; input < 8; ++input) {
      undefined |= (dependencies[lane % 4] >> input & 1) != 0 &&
                   any_in(inputs[input / 4], 16 * (lane / 4) + 4 * (input % 4), 4);
    }
    set_lane(result, lane, 4, all_if(undefined));
  }
  step.set_bytes(step.operand(0), result);
}

template <std::uint8_t... kDependencies>
void smear_fixed(Step& step) {
  smear_by(step, {kDependencies...});
}

// The immediate's high half selects the products, and its low half the elements that get their sum.
void dot_product(Step& step) {
  const std::int64_t control = step.instruction.operands().back().value;
  const int parts = step.plan.rule->element / 4;
  std::uint8_t summed = 0;
  for (int part = 0; part < 4; ++part) summed |= (control >> (4 + part / parts) & 1) * 0x11 << part;
  Dependencies dependencies{};
  for (int part = 0; part < 4; ++part)
    dependencies[part] = summed & all_if((control >> part / parts & 1) != 0);
  smear_by(step, dependencies);
}

// A round of AES turns row r of the state by r columns, mixes each column unless it is the last, and adds the
// key.
template <bool kDecrypts, bool kIsLast>
void aes_round(Step& step) {
  const auto [first, last] = sources_of(step);
  const VectorBytes state = step.undefined_bytes(step.operand(first));
  VectorBytes result = step.undefined_bytes(step.operand(last));
  VectorBytes turned{};
  for (int byte = 0; byte < 64; ++byte) turned[byte] = state[(byte & ~15) + (kDecrypts ? 13 : 5) * byte % 16];
  for (int byte = 0; byte < 64; ++byte)
    result[byte] |= all_if(kIsLast ? turned[byte] != 0 : any_in(turned, byte & ~3, 4));
  step.set_bytes(step.operand(0), result);
}

// Its third source is the low half of xmm0.
void two_sha256_rounds(Step& step) {
  const bool undefined = step.any_undefined(step.operand(0)) || step.any_undefined(step.operand(1)) ||
                         any_in(step.undefined_bytes(step.operand(2)), 0, 8);
  step.set_bytes(step.operand(0), all_bytes_if(undefined));
}

// The immediate selects one half of each source. There are no carries, so each bit stays in its diagonal.
void multiply_carryless(Step& step) {
  const std::int64_t control = step.instruction.operands().back().value;
  const auto [first, last] = sources_of(step);
  const Lanes left(step, first);
  const Lanes right(step, last);
  VectorBytes result{};
  for (int low = 0; low < vector_size(step) / 8; low += 2) {
    const Shadowed a = left.at(low + static_cast<int>(control & 1), 8);
    const Shadowed b = right.at(low + static_cast<int>(control >> 4 & 1), 8);
    DoubleWord undefined = 0;
    for (int bit = 0; bit < 64; ++bit) {
      undefined |= DoubleWord{(all_if((a.undefined >> bit & 1) != 0) & b.max()) |
                              (all_if((a.value >> bit & 1) != 0) & b.undefined)}
                   << bit;
    }
    set_lane(result, low, 8, static_cast<std::uint64_t>(undefined));
    set_lane(result, low + 1, 8, static_cast<std::uint64_t>(undefined >> 64));
  }
  step.set_bytes(step.operand(0), result);
}

// A sum of n differences of bytes stays below 256 n.
std::uint64_t undefined_in_differences(const VectorBytes& a, int in_a, const VectorBytes& b, int in_b,
                                       int count) {
  return all_if(any_in(a, in_a, count) || any_in(b, in_b, count)) & (256 * count - 1);
}

void sum_differences(Step& step) {
  const auto [first, last] = sources_of(step);
  const VectorBytes a = step.undefined_bytes(step.operand(first));
  const VectorBytes b = step.undefined_bytes(step.operand(last));
  VectorBytes result{};
  for (int lane = 0; lane < vector_size(step) / 8 && !step.same_register(first, last); ++lane)
    set_lane(result, lane, 8, undefined_in_differences(a, 8 * lane, b, 8 * lane, 8));
  step.set_bytes(step.operand(0), result);
}

// Each sixteen bytes have three bits of the immediate: two for the last source's four bytes, and one for
// where the window over the first source starts.
void slide_differences(Step& step) {
  const auto [first, last] = sources_of(step);
  const VectorBytes a = step.undefined_bytes(step.operand(first));
  const VectorBytes b = step.undefined_bytes(step.operand(last));
  VectorBytes result{};
  for (int lane = 0; lane < vector_size(step) / 2; ++lane) {
    const int block = lane / 8;
    const auto control = static_cast<int>(step.instruction.operands().back().value >> 3 * block);
    set_lane(result, lane, 2,
             undefined_in_differences(a, 16 * block + (control & 4) + lane % 8, b,
                                      16 * block + 4 * (control & 3), 4));
  }
  step.set_bytes(step.operand(0), result);
}

// vdbpsadbw: the window slides over the last source, shuffled as by pshufd.
void slide_shuffled_differences(Step& step) {
  const VectorBytes a = step.undefined_bytes(step.operand(1));
  const VectorBytes b = step.undefined_bytes(step.operand(2));
  VectorBytes shuffled{};
  for (int lane = 0; lane < 16; ++lane) {
    const auto chosen = static_cast<int>(step.operand(3).value >> 2 * (lane % 4) & 3);
    set_lane(shuffled, lane, 4, lane_of(b, lane - lane % 4 + chosen, 4));
  }
  VectorBytes result{};
  const int lanes = vector_size(step) / 2;
  for (int lane = 0; lane < lanes; ++lane)
    set_lane(result, lane, 2,
             undefined_in_differences(a, 4 * (lane / 2), shuffled, 8 * (lane / 4) + lane % 4, 4));
  write_lanes(step, result, lanes, 2);
}

// The least word, and above it the first place that has it.
void find_least_word(Step& step) {
  const Lanes words(step, 1);
  int least = 0;
  for (int lane = 1; lane < 8; ++lane) {
    if (words.at(lane, 2).max() < words.at(least, 2).max()) least = lane;
  }
  bool has_rival = false;
  for (int lane = 0; lane < 8; ++lane)
    has_rival |= lane != least && words.at(lane, 2).min() < words.at(least, 2).max() + (lane < least ? 1 : 0);
  step.set_bytes(step.operand(0), from_word(has_rival ? low_bits(19) : words.at(least, 2).undefined));
}

// Each byte of the first source is multiplied by the matrix in the last one's eight.
void transform_bytes(Step& step) {
  const auto [first, last] = sources_of(step);
  VectorBytes result = step.undefined_bytes(step.operand(first));
  const VectorBytes matrices = step.undefined_bytes(step.operand(last));
  for (int byte = 0; byte < 64; ++byte)
    result[byte] = all_if(result[byte] != 0 || any_in(matrices, byte & ~7, 8));
  write_lanes(step, result, vector_size(step), 1);
}

// A bit for each earlier element that is equal.
void find_conflicts(Step& step) {
  const int element = step.plan.rule->element;
  const int lanes = vector_size(step) / element;
  const Lanes source(step, 1);
  VectorBytes result{};
  for (int lane = 0; lane < lanes; ++lane) {
    std::uint64_t undefined = 0;
    for (int earlier = 0; earlier < lane; ++earlier)
      undefined |=
          all_if(equality_undefined(source.at(lane, element), source.at(earlier, element))) & 1U << earlier;
    set_lane(result, lane, element, undefined);
  }
  write_lanes(step, result, lanes, element);
}

}  // namespace

RuleRows cross_lane_rules() {
  static constexpr RuleRow kRows[] = {
      {per_element(smear_fixed<0x8F, 0xCF, 0xEF, 0xFF>, 8), MYLNA_X86(SHA1RNDS4)},
      {per_element(smear_fixed<0x10, 0x20, 0x40, 0x80>, 8), MYLNA_X86(AESIMC, VAESIMC)},
      {per_element(smear_fixed<0x10, 0x20, 0x40, 0x88>, 8), MYLNA_X86(SHA1NEXTE)},
      {per_element(smear_fixed<0x03, 0x06, 0x0C, 0x18>, 8), MYLNA_X86(SHA256MSG1)},
      {per_element(smear_fixed<0x20, 0x20, 0x80, 0x80>, 8), MYLNA_X86(AESKEYGENASSIST, VAESKEYGENASSIST)},
      {per_element(smear_fixed<0x41, 0x82, 0x05, 0x0A>, 8), MYLNA_X86(SHA1MSG1)},
      {per_element(smear_fixed<0x41, 0x82, 0x45, 0x8A>, 8), MYLNA_X86(SHA256MSG2)},
      {per_element(smear_fixed<0x49, 0x12, 0x24, 0x48>, 8), MYLNA_X86(SHA1MSG2)},
      {per_element(dot_product, 4), MYLNA_X86(DPPS, VDPPS)},
      {per_element(dot_product, 8), MYLNA_X86(DPPD, VDPPD)},
      {per_element(aes_round<false, false>, 8), MYLNA_X86(AESENC, VAESENC)},
      {per_element(aes_round<false, true>, 8), MYLNA_X86(AESENCLAST, VAESENCLAST)},
      {per_element(aes_round<true, false>, 8), MYLNA_X86(AESDEC, VAESDEC)},
      {per_element(aes_round<true, true>, 8), MYLNA_X86(AESDECLAST, VAESDECLAST)},
      {per_element(two_sha256_rounds, 8), MYLNA_X86(SHA256RNDS2)},
      {exact_rule(multiply_carryless), MYLNA_X86(PCLMULQDQ, VPCLMULQDQ)},
      {per_element(sum_differences, 2), MYLNA_X86(PSADBW, VPSADBW)},
      {per_element(slide_differences, 2), MYLNA_X86(MPSADBW, VMPSADBW)},
      {per_element(slide_shuffled_differences, 2), MYLNA_X86(VDBPSADBW)},
      {per_element(find_least_word, 2), MYLNA_X86(PHMINPOSUW, VPHMINPOSUW)},
      {per_element(transform_bytes, 1),
       MYLNA_X86(GF2P8AFFINEINVQB, GF2P8AFFINEQB, VGF2P8AFFINEINVQB, VGF2P8AFFINEQB)},
      {per_element(find_conflicts, 4), MYLNA_X86(VPCONFLICTD)},
      {per_element(find_conflicts, 8), MYLNA_X86(VPCONFLICTQ)},
  };
  return kRows;
}

}  // namespace mylna::memcheck
