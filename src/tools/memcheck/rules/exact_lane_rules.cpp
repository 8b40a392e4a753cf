// Definedness through vector logic, integer arithmetic and comparisons, which looks at the values.

#include "tools/memcheck/rules/lanes.h"
#include "tools/memcheck/rules/table.h"

namespace mylna::memcheck {
namespace {

using x86::RegisterClass;

// For rules that work on each element with the same place in two sources.
template <std::uint64_t (*kLaneRule)(const Step&, Shadowed, Shadowed, int size), bool kCancels = false>
void by_lane(Step& step) {
  const int element = step.plan.rule->element;
  const int lanes = vector_size(step) / element;
  const auto [first, last] = sources_of(step);
  VectorBytes result{};
  if (!kCancels || !step.same_register(first, last)) {
    const Lanes a(step, first);
    const Lanes b(step, last);
    for (int lane = 0; lane < lanes; ++lane)
      set_lane(result, lane, element, kLaneRule(step, a.at(lane, element), b.at(lane, element), element));
  }
  write_lanes(step, result, lanes, element);
}

enum Order : std::uint8_t { kUnsigned = 0, kSigned = 1, kGreatest = 2 };

Shadowed ordered(const Step& step, Shadowed lane, int size) {
  return (step.plan.rule->detail & kSigned) != 0 ? sign_flipped(lane, size) : lane;
}

std::uint64_t add_lane(const Step& /*step*/, Shadowed a, Shadowed b, int /*size*/) {
  return add(a, b).undefined;
}
std::uint64_t subtract_lane(const Step& /*step*/, Shadowed a, Shadowed b, int /*size*/) {
  return subtract(a, b).undefined;
}
std::uint64_t multiply_lane(const Step& /*step*/, Shadowed a, Shadowed b, int size) {
  return undefined_in_product(a, b, size, true) & undefined_in_product(a, b, size, false);
}
std::uint64_t multiply_halves(const Step& step, Shadowed a, Shadowed b, int /*size*/) {
  return undefined_in_product(a, b, 4, step.plan.rule->detail == kSigned);
}
std::uint64_t multiply_high(const Step& step, Shadowed a, Shadowed b, int /*size*/) {
  return undefined_in_product(a, b, 2, step.plan.rule->detail == kSigned) >> 16;
}
std::uint64_t multiply_rounded(const Step& /*step*/, Shadowed a, Shadowed b, int /*size*/) {
  const std::uint64_t product = sign_extended(a.value, 2) * sign_extended(b.value, 2);
  return add({product, static_cast<std::uint64_t>(undefined_in_product(a, b, 2, true))}, {1 << 14})
             .undefined >>
         15;
}
std::uint64_t average_lane(const Step& /*step*/, Shadowed a, Shadowed b, int /*size*/) {
  return add(a, b, {1}).undefined >> 1;
}

// What saturates for certain is defined, and what cannot is a plain sum.
template <bool kSubtracts>
std::uint64_t saturate_lane(const Step& step, Shadowed a, Shadowed b, int size) {
  const bool is_signed = step.plan.rule->detail == kSigned;
  const Bounds x = bounds_of(a, size, is_signed);
  const Bounds y = bounds_of(b, size, is_signed);
  const Bounds room = bounds_of({0, ~0ULL}, size, is_signed);
  const Bounds sum =
      kSubtracts ? Bounds{x.least - y.most, x.most - y.least} : Bounds{x.least + y.least, x.most + y.most};
  if (sum.most <= room.least || sum.least >= room.most) return 0;
  return sum.least < room.least || sum.most > room.most ? ~0ULL
                                                        : (kSubtracts ? subtract(a, b) : add(a, b)).undefined;
}

// Of the second source, all that counts is whether it is negative, zero or positive.
std::uint64_t sign_lane(const Step& /*step*/, Shadowed a, Shadowed b, int size) {
  if (a.max() == 0 || b.max() == 0) return 0;
  if (zero_test_undefined(b) || (b.undefined & sign_bit(size)) != 0) return ~0ULL;
  return (b.value & sign_bit(size)) != 0 ? subtract({}, a).undefined : a.undefined;
}

std::uint64_t equal_lane(const Step& /*step*/, Shadowed a, Shadowed b, int /*size*/) {
  return all_if(equality_undefined(a, b));
}
std::uint64_t test_lane(const Step& /*step*/, Shadowed a, Shadowed b, int size) {
  return all_if(zero_test_undefined(bitwise(kInputA & kInputB, a, b).masked(size_mask(size))));
}
std::uint64_t greater_lane(const Step& step, Shadowed a, Shadowed b, int size) {
  return all_if(below_undefined(ordered(step, b, size), ordered(step, a, size)));
}

std::uint64_t compare_lane(const Step& step, Shadowed a, Shadowed b, int size) {
  switch (step.operand(3).value & 3) {  // the next bit negates
    case 0: return equal_lane(step, a, b, size);
    case 1: return greater_lane(step, b, a, size);
    case 2: return greater_lane(step, a, b, size);
    default: return 0;
  }
}

// A defined 0 is the least whatever the other byte holds: string functions look for the end that way.
std::uint64_t extreme_lane(const Step& step, Shadowed a, Shadowed b, int size) {
  a = ordered(step, a, size);
  b = ordered(step, b, size);
  const bool greatest = (step.plan.rule->detail & kGreatest) != 0;
  if (a.max() <= b.min()) return greatest ? b.undefined : a.undefined;
  if (b.max() <= a.min()) return greatest ? a.undefined : b.undefined;
  return ~0ULL;
}

// Compilers pick one field of each pair by giving its neighbour, defined or not, the factor 0.
// The rule's detail is the size of a factor.
template <bool kSaturates, bool kAccumulates>
void sum_products(Step& step) {
  const int element = step.plan.rule->element;
  const int factor = step.plan.rule->detail;
  const int lanes = vector_size(step) / element;
  const auto [first, last] = sources_of(step);
  const Lanes a(step, first);
  const Lanes b(step, last);
  VectorBytes result = kAccumulates ? step.undefined_bytes(step.operand(0)) : VectorBytes{};
  for (int lane = 0; lane < lanes; ++lane) {
    std::uint64_t undefined = lane_of(result, lane, element);
    for (int term = lane * element / factor; term < (lane + 1) * element / factor; ++term)
      undefined |= undefined_in_product(a.at(term, factor), b.at(term, factor), factor, false);
    set_lane(result, lane, element, kSaturates ? all_if(undefined != 0) : undefined | -undefined);
  }
  write_lanes(step, result, lanes, element);
}

// The top twelve bits of each factor are left out.
void add_52_bit_products(Step& step) {
  const int lanes = vector_size(step) / 8;
  const Lanes a(step, 1);
  const Lanes b(step, 2);
  VectorBytes result = step.undefined_bytes(step.operand(0));
  const int shift = step.instruction.mnemonic == ZYDIS_MNEMONIC_VPMADD52HUQ ? 52 : 0;
  for (int lane = 0; lane < lanes; ++lane) {
    const DoubleWord product = undefined_in_product(a.at(lane, 8).masked(low_bits(52)),
                                                    b.at(lane, 8).masked(low_bits(52)), 8, false);
    const std::uint64_t undefined =
        lane_of(result, lane, 8) | (static_cast<std::uint64_t>(product >> shift) & low_bits(52));
    set_lane(result, lane, 8, undefined | -undefined);
  }
  write_lanes(step, result, lanes, 8);
}

// As for a conditional move, an undefined choice makes the bits undefined in which the two may differ.
void blend_lanes(Step& step) {
  const int element = step.plan.rule->element;
  const int last = step.instruction.operand_count - 1;
  const Lanes if_clear(step, last - 2);
  const Lanes if_set(step, last - 1);
  const Lanes signs(step, last);
  VectorBytes result{};
  for (int lane = 0; lane < vector_size(step) / element; ++lane) {
    const Shadowed sign = signs.at(lane, element).masked(sign_bit(element));
    set_lane(result, lane, element,
             bitwise((kInputA & kInputB) | (~kInputA & kInputC),
                     {all_if(sign.value != 0), all_if(sign.undefined != 0)}, if_set.at(lane, element),
                     if_clear.at(lane, element))
                 .undefined);
  }
  step.set_bytes(step.operand(0), result);
}

// The rule's detail is the truth table, or 0 for that of the immediate.
void logic_lanes(Step& step) {
  const bool ternary = step.plan.rule->detail == 0;
  const auto [first, last] = sources_of(step);
  const std::array<int, 3> inputs = ternary ? std::array{0, 1, 2} : std::array{first, last, last};
  std::uint8_t rows = 0xFF;
  if (step.same_register(inputs[0], inputs[1])) rows &= ~(kInputA ^ kInputB);
  if (step.same_register(inputs[0], inputs[2])) rows &= ~(kInputA ^ kInputC);
  if (step.same_register(inputs[1], inputs[2])) rows &= ~(kInputB ^ kInputC);
  const std::uint8_t table = ternary ? step.operand(3).value : step.plan.rule->detail;
  const Lanes a(step, inputs[0]);
  const Lanes b(step, inputs[1]);
  const Lanes c(step, inputs[2]);
  const int element = step.plan.rule->element;
  const int size = step.operand(0).is(RegisterClass::kMask) ? element : vector_size(step);
  VectorBytes result{};
  for (int word = 0; 8 * word < size; ++word)
    set_lane(result, word, std::min(size, 8),
             bitwise(table, a.at(word, 8), b.at(word, 8), c.at(word, 8), rows).undefined);
  write_lanes(step, result, size / element, element);
}

void invert_mask(Step& step) { step.set(0, step.get(1).undefined & size_mask(step.plan.rule->element)); }
void add_masks(Step& step) {
  step.set(0, add(step.get(1), step.get(2)).undefined & size_mask(step.plan.rule->element));
}

// ptest, vtestps, ktest and kortest: ZF says that one function of the two is 0, and CF that another is.
void test_to_flags(Step& step) {
  const bool is_or = step.plan.rule->detail != 0;
  const int element = step.plan.rule->element;
  const bool masks = step.operand(0).is(RegisterClass::kMask);
  const std::uint64_t tested = masks          ? size_mask(element)
                               : element == 4 ? 0x8000000080000000
                               : element == 8 ? sign_bit(8)
                                              : ~0ULL;
  const std::uint8_t rows = step.same_register(0, 1) ? static_cast<std::uint8_t>(~(kInputA ^ kInputB)) : 0xFF;
  const Lanes a(step, 0);
  const Lanes b(step, 1);
  const auto undefined = [&](std::uint8_t table) {
    Shadowed any;
    for (int word = 0; 8 * word < step.operand(0).width; ++word) {
      const Shadowed part = bitwise(table, a.at(word, 8), b.at(word, 8), {}, rows).masked(tested);
      any = {any.value | (part.ones() != 0 ? 1 : 0), any.undefined | (part.undefined != 0 ? 2 : 0)};
    }
    return all_if(zero_test_undefined(any));
  };
  step.set_flags((undefined(is_or ? kInputA | kInputB : kInputA & kInputB) & x86::kZero) |
                 (undefined(is_or ? static_cast<std::uint8_t>(~(kInputA | kInputB)) : ~kInputA & kInputB) &
                  x86::kCarry));
}

}  // namespace

RuleRows exact_lane_rules() {
  static constexpr RuleRow kRows[] = {
      {exact_rule(by_lane<add_lane>, 1), MYLNA_X86(PADDB, VPADDB)},
      {exact_rule(by_lane<add_lane>, 2), MYLNA_X86(PADDW, VPADDW)},
      {exact_rule(by_lane<add_lane>, 4), MYLNA_X86(PADDD, VPADDD)},
      {exact_rule(by_lane<add_lane>, 8), MYLNA_X86(PADDQ, VPADDQ)},
      {exact_rule(by_lane<subtract_lane, true>, 1), MYLNA_X86(PSUBB, VPSUBB)},
      {exact_rule(by_lane<subtract_lane, true>, 2), MYLNA_X86(PSUBW, VPSUBW)},
      {exact_rule(by_lane<subtract_lane, true>, 4), MYLNA_X86(PSUBD, VPSUBD)},
      {exact_rule(by_lane<subtract_lane, true>, 8), MYLNA_X86(PSUBQ, VPSUBQ)},
      {per_element(by_lane<multiply_lane>, 2), MYLNA_X86(PMULLW, VPMULLW)},
      {per_element(by_lane<multiply_lane>, 4), MYLNA_X86(PMULLD, VPMULLD)},
      {per_element(by_lane<multiply_lane>, 8), MYLNA_X86(VPMULLQ)},
      {per_element(by_lane<multiply_halves>, 8), MYLNA_X86(PMULUDQ, VPMULUDQ)},
      {per_element(by_lane<multiply_halves>, 8).with(kSigned), MYLNA_X86(PMULDQ, VPMULDQ)},
      {per_element(by_lane<multiply_high>, 2), MYLNA_X86(PMULHUW, VPMULHUW)},
      {per_element(by_lane<multiply_high>, 2).with(kSigned), MYLNA_X86(PMULHW, VPMULHW)},
      {per_element(by_lane<multiply_rounded>, 2), MYLNA_X86(PMULHRSW, VPMULHRSW)},
      {exact_rule(by_lane<average_lane>, 1), MYLNA_X86(PAVGB, VPAVGB)},
      {exact_rule(by_lane<average_lane>, 2), MYLNA_X86(PAVGW, VPAVGW)},
      {per_element(by_lane<saturate_lane<false>>, 1), MYLNA_X86(PADDUSB, VPADDUSB)},
      {per_element(by_lane<saturate_lane<false>>, 2), MYLNA_X86(PADDUSW, VPADDUSW)},
      {per_element(by_lane<saturate_lane<false>>, 1).with(kSigned), MYLNA_X86(PADDSB, VPADDSB)},
      {per_element(by_lane<saturate_lane<false>>, 2).with(kSigned), MYLNA_X86(PADDSW, VPADDSW)},
      {per_element(by_lane<saturate_lane<true>, true>, 1), MYLNA_X86(PSUBUSB, VPSUBUSB)},
      {per_element(by_lane<saturate_lane<true>, true>, 2), MYLNA_X86(PSUBUSW, VPSUBUSW)},
      {per_element(by_lane<saturate_lane<true>, true>, 1).with(kSigned), MYLNA_X86(PSUBSB, VPSUBSB)},
      {per_element(by_lane<saturate_lane<true>, true>, 2).with(kSigned), MYLNA_X86(PSUBSW, VPSUBSW)},
      {per_element(by_lane<sign_lane>, 1), MYLNA_X86(PSIGNB, VPSIGNB)},
      {per_element(by_lane<sign_lane>, 2), MYLNA_X86(PSIGNW, VPSIGNW)},
      {per_element(by_lane<sign_lane>, 4), MYLNA_X86(PSIGND, VPSIGND)},
      {exact_rule(by_lane<equal_lane, true>, 1), MYLNA_X86(PCMPEQB, VPCMPEQB)},
      {exact_rule(by_lane<equal_lane, true>, 2), MYLNA_X86(PCMPEQW, VPCMPEQW)},
      {exact_rule(by_lane<equal_lane, true>, 4), MYLNA_X86(PCMPEQD, VPCMPEQD)},
      {exact_rule(by_lane<equal_lane, true>, 8), MYLNA_X86(PCMPEQQ, VPCMPEQQ)},
      {exact_rule(by_lane<test_lane>, 1), MYLNA_X86(VPTESTMB, VPTESTNMB)},
      {exact_rule(by_lane<test_lane>, 2), MYLNA_X86(VPTESTMW, VPTESTNMW)},
      {exact_rule(by_lane<test_lane>, 4), MYLNA_X86(VPTESTMD, VPTESTNMD)},
      {exact_rule(by_lane<test_lane>, 8), MYLNA_X86(VPTESTMQ, VPTESTNMQ)},
      {exact_rule(by_lane<greater_lane, true>, 1).with(kSigned), MYLNA_X86(PCMPGTB, VPCMPGTB)},
      {exact_rule(by_lane<greater_lane, true>, 2).with(kSigned), MYLNA_X86(PCMPGTW, VPCMPGTW)},
      {exact_rule(by_lane<greater_lane, true>, 4).with(kSigned), MYLNA_X86(PCMPGTD, VPCMPGTD)},
      {exact_rule(by_lane<greater_lane, true>, 8).with(kSigned), MYLNA_X86(PCMPGTQ, VPCMPGTQ)},
      {exact_rule(by_lane<compare_lane, true>, 1), MYLNA_X86(VPCMPUB)},
      {exact_rule(by_lane<compare_lane, true>, 2), MYLNA_X86(VPCMPUW)},
      {exact_rule(by_lane<compare_lane, true>, 4), MYLNA_X86(VPCMPUD)},
      {exact_rule(by_lane<compare_lane, true>, 8), MYLNA_X86(VPCMPUQ)},
      {exact_rule(by_lane<compare_lane, true>, 1).with(kSigned), MYLNA_X86(VPCMPB)},
      {exact_rule(by_lane<compare_lane, true>, 2).with(kSigned), MYLNA_X86(VPCMPW)},
      {exact_rule(by_lane<compare_lane, true>, 4).with(kSigned), MYLNA_X86(VPCMPD)},
      {exact_rule(by_lane<compare_lane, true>, 8).with(kSigned), MYLNA_X86(VPCMPQ)},
      {exact_rule(by_lane<extreme_lane>, 1).with(kUnsigned), MYLNA_X86(PMINUB, VPMINUB)},
      {exact_rule(by_lane<extreme_lane>, 2).with(kUnsigned), MYLNA_X86(PMINUW, VPMINUW)},
      {exact_rule(by_lane<extreme_lane>, 4).with(kUnsigned), MYLNA_X86(PMINUD, VPMINUD)},
      {exact_rule(by_lane<extreme_lane>, 8).with(kUnsigned), MYLNA_X86(VPMINUQ)},
      {exact_rule(by_lane<extreme_lane>, 1).with(kSigned), MYLNA_X86(PMINSB, VPMINSB)},
      {exact_rule(by_lane<extreme_lane>, 2).with(kSigned), MYLNA_X86(PMINSW, VPMINSW)},
      {exact_rule(by_lane<extreme_lane>, 4).with(kSigned), MYLNA_X86(PMINSD, VPMINSD)},
      {exact_rule(by_lane<extreme_lane>, 8).with(kSigned), MYLNA_X86(VPMINSQ)},
      {exact_rule(by_lane<extreme_lane>, 1).with(kGreatest), MYLNA_X86(PMAXUB, VPMAXUB)},
      {exact_rule(by_lane<extreme_lane>, 2).with(kGreatest), MYLNA_X86(PMAXUW, VPMAXUW)},
      {exact_rule(by_lane<extreme_lane>, 4).with(kGreatest), MYLNA_X86(PMAXUD, VPMAXUD)},
      {exact_rule(by_lane<extreme_lane>, 8).with(kGreatest), MYLNA_X86(VPMAXUQ)},
      {exact_rule(by_lane<extreme_lane>, 1).with(kGreatest | kSigned), MYLNA_X86(PMAXSB, VPMAXSB)},
      {exact_rule(by_lane<extreme_lane>, 2).with(kGreatest | kSigned), MYLNA_X86(PMAXSW, VPMAXSW)},
      {exact_rule(by_lane<extreme_lane>, 4).with(kGreatest | kSigned), MYLNA_X86(PMAXSD, VPMAXSD)},
      {exact_rule(by_lane<extreme_lane>, 8).with(kGreatest | kSigned), MYLNA_X86(VPMAXSQ)},
      {per_element(sum_products<false, false>, 4).with(2), MYLNA_X86(PMADDWD, VPMADDWD)},
      {per_element(sum_products<false, true>, 4).with(1), MYLNA_X86(VPDPBUSD)},
      {per_element(sum_products<false, true>, 4).with(2), MYLNA_X86(VPDPWSSD)},
      {per_element(sum_products<true, false>, 2).with(1), MYLNA_X86(PMADDUBSW, VPMADDUBSW)},
      {per_element(sum_products<true, true>, 4).with(1), MYLNA_X86(VPDPBUSDS)},
      {per_element(sum_products<true, true>, 4).with(2), MYLNA_X86(VPDPWSSDS)},
      {per_element(add_52_bit_products, 8), MYLNA_X86(VPMADD52HUQ, VPMADD52LUQ)},
      {exact_rule(blend_lanes, 1), MYLNA_X86(PBLENDVB, VPBLENDVB)},
      {exact_rule(blend_lanes, 4), MYLNA_X86(BLENDVPS, VBLENDVPS)},
      {exact_rule(blend_lanes, 8), MYLNA_X86(BLENDVPD, VBLENDVPD)},
      {exact_rule(logic_lanes, 4), MYLNA_X86(VPTERNLOGD)},
      {exact_rule(logic_lanes, 8), MYLNA_X86(VPTERNLOGQ)},
      {exact_rule(logic_lanes, 1).with(~kInputA & kInputB), MYLNA_X86(KANDNB)},
      {exact_rule(logic_lanes, 2).with(~kInputA & kInputB), MYLNA_X86(KANDNW)},
      {exact_rule(logic_lanes, 4).with(~kInputA & kInputB), MYLNA_X86(ANDNPS, KANDND, VANDNPS, VPANDND)},
      {exact_rule(logic_lanes, 8).with(~kInputA & kInputB),
       MYLNA_X86(ANDNPD, KANDNQ, PANDN, VANDNPD, VPANDN, VPANDNQ)},
      {exact_rule(logic_lanes, 1).with(kInputA ^ kInputB), MYLNA_X86(KXNORB, KXORB)},
      {exact_rule(logic_lanes, 2).with(kInputA ^ kInputB), MYLNA_X86(KXNORW, KXORW)},
      {exact_rule(logic_lanes, 4).with(kInputA ^ kInputB), MYLNA_X86(KXNORD, KXORD, VPXORD, VXORPS, XORPS)},
      {exact_rule(logic_lanes, 8).with(kInputA ^ kInputB),
       MYLNA_X86(KXNORQ, KXORQ, PXOR, VPXOR, VPXORQ, VXORPD, XORPD)},
      {exact_rule(logic_lanes, 1).with(kInputA & kInputB), MYLNA_X86(KANDB)},
      {exact_rule(logic_lanes, 2).with(kInputA & kInputB), MYLNA_X86(KANDW)},
      {exact_rule(logic_lanes, 4).with(kInputA & kInputB), MYLNA_X86(ANDPS, KANDD, VANDPS, VPANDD)},
      {exact_rule(logic_lanes, 8).with(kInputA & kInputB),
       MYLNA_X86(ANDPD, KANDQ, PAND, VANDPD, VPAND, VPANDQ)},
      {exact_rule(logic_lanes, 1).with(kInputA | kInputB), MYLNA_X86(KORB)},
      {exact_rule(logic_lanes, 2).with(kInputA | kInputB), MYLNA_X86(KORW)},
      {exact_rule(logic_lanes, 4).with(kInputA | kInputB), MYLNA_X86(KORD, ORPS, VORPS, VPORD)},
      {exact_rule(logic_lanes, 8).with(kInputA | kInputB), MYLNA_X86(KORQ, ORPD, POR, VORPD, VPOR, VPORQ)},
      {exact_rule(invert_mask, 1), MYLNA_X86(KNOTB)},
      {exact_rule(invert_mask, 2), MYLNA_X86(KNOTW)},
      {exact_rule(invert_mask, 4), MYLNA_X86(KNOTD)},
      {exact_rule(invert_mask, 8), MYLNA_X86(KNOTQ)},
      {exact_rule(add_masks, 1), MYLNA_X86(KADDB)},
      {exact_rule(add_masks, 2), MYLNA_X86(KADDW)},
      {exact_rule(add_masks, 4), MYLNA_X86(KADDD)},
      {exact_rule(add_masks, 8), MYLNA_X86(KADDQ)},
      {exact_rule(test_to_flags, 1), MYLNA_X86(KTESTB, PTEST, VPTEST)},
      {exact_rule(test_to_flags, 2), MYLNA_X86(KTESTW)},
      {exact_rule(test_to_flags, 4), MYLNA_X86(KTESTD, VTESTPS)},
      {exact_rule(test_to_flags, 8), MYLNA_X86(KTESTQ, VTESTPD)},
      {exact_rule(test_to_flags, 1).with(1), MYLNA_X86(KORTESTB)},
      {exact_rule(test_to_flags, 2).with(1), MYLNA_X86(KORTESTW)},
      {exact_rule(test_to_flags, 4).with(1), MYLNA_X86(KORTESTD)},
      {exact_rule(test_to_flags, 8).with(1), MYLNA_X86(KORTESTQ)},
  };
  return kRows;
}

}  // namespace mylna::memcheck
