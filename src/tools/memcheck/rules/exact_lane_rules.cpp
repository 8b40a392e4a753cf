// Definedness through vector logic, integer arithmetic and comparisons, which looks at the values.

#include "tools/memcheck/rules/lanes.h"
#include "tools/memcheck/rules/mnemonic_name.h"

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

Rule exact_lane_rule(std::string_view mnemonic) {
  const Name name(mnemonic);
  const auto exact = [&name](void (*apply)(Step&), int detail = 0) {
    return Rule{apply, Rule::Precision::kExact, name.element(), static_cast<std::uint8_t>(detail)};
  };
  if (name.begins({"pandn", "andnp", "kandn"})) return exact(logic_lanes, ~kInputA & kInputB);
  if (name.is({"pand"})) return {logic_lanes, Rule::Precision::kExact, 8, kInputA & kInputB};
  if (name.begins({"pand", "andp", "kand"})) return exact(logic_lanes, kInputA & kInputB);
  if (name.begins({"kortest"})) return exact(test_to_flags, 1);
  if (name.is({"ptest"})) return {test_to_flags, Rule::Precision::kExact, 1};
  if (name.begins({"ktest", "testp"})) return exact(test_to_flags);
  if (name.begins({"por", "orp", "kor"})) return exact(logic_lanes, kInputA | kInputB);
  if (name.begins({"pxor", "xorp", "kxor", "kxnor"})) return exact(logic_lanes, kInputA ^ kInputB);
  if (name.begins({"pternlog"})) return exact(logic_lanes);
  if (name.begins({"knot"})) return exact(invert_mask);
  if (name.begins({"kadd"})) return exact(add_masks);
  if (name.is_sized({"padd"})) return exact(by_lane<add_lane>);
  if (name.is_sized({"psub"})) return exact(by_lane<subtract_lane, true>);
  if (name.is_sized({"pcmpeq"})) return exact(by_lane<equal_lane, true>);
  if (name.is_sized({"pcmpgt"})) return exact(by_lane<greater_lane, true>, kSigned);
  if (name.is_sized({"pcmp", "pcmpu"}))
    return exact(by_lane<compare_lane, true>, name.begins({"pcmpu"}) ? kUnsigned : kSigned);
  if (name.is_sized({"ptestm", "ptestnm"})) return exact(by_lane<test_lane>);
  if (name.is_sized({"pminu", "pmins", "pmaxu", "pmaxs"})) {
    return exact(by_lane<extreme_lane>,
                 (name.begins({"pmax"}) ? kGreatest : 0) | (name.text()[4] == 's' ? kSigned : 0));
  }
  const auto lanes = [](void (*apply)(Step&), std::uint8_t element, bool is_signed = false) {
    return Rule{apply, Rule::Precision::kLanes, element, is_signed ? kSigned : kUnsigned};
  };
  if (name.is_sized({"pavg"})) return exact(by_lane<average_lane>);
  if (name.is_sized({"psign"})) return lanes(by_lane<sign_lane>, name.element());
  if (name.is_sized({"padds", "paddus"}))
    return lanes(by_lane<saturate_lane<false>>, name.element(), name.begins({"padds"}));
  if (name.is_sized({"psubs", "psubus"}))
    return lanes(by_lane<saturate_lane<true>, true>, name.element(), name.begins({"psubs"}));
  if (name.is_sized({"pmull"})) return lanes(by_lane<multiply_lane>, name.element());
  if (name.is({"pmuludq", "pmuldq"})) return lanes(by_lane<multiply_halves>, 8, name.is({"pmuldq"}));
  if (name.is({"pmulhuw", "pmulhw"})) return lanes(by_lane<multiply_high>, 2, name.is({"pmulhw"}));
  if (name.is({"pmulhrsw"})) return lanes(by_lane<multiply_rounded>, 2);
  if (name.begins({"pmadd52"})) return lanes(add_52_bit_products, 8);
  if (name.begins({"blendv", "pblendv"})) return exact(blend_lanes);
  if (name.is({"pmaddwd"})) return {sum_products<false, false>, Rule::Precision::kLanes, 4, 2};
  if (name.is({"pmaddubsw"})) return {sum_products<true, false>, Rule::Precision::kLanes, 2, 1};
  if (name.begins({"pdp"})) {
    return {name.ends("s") ? sum_products<true, true> : sum_products<false, true>, Rule::Precision::kLanes, 4,
            Name::integer_size(name.text()[3])};
  }
  return {};
}

}  // namespace mylna::memcheck
