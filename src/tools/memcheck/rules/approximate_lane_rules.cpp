// Definedness through vector instructions whose results are defined or not element by element.

#include "tools/memcheck/rules/lanes.h"
#include "tools/memcheck/rules/mnemonic_name.h"

namespace mylna::memcheck {
namespace {

using x86::RegisterClass;

enum Shape : std::uint8_t { kUnary = 1, kAccumulates = 2, kCompares = 4 };

int first_input(const Step& step) {
  const std::uint8_t shape = step.plan.rule->detail;
  const auto [first, last] = sources_of(step);
  return (shape & kAccumulates) != 0 ? 0 : (shape & kUnary) != 0 ? last : first;
}

// The predicates TRUE and FALSE. Without AVX2, that is how compilers fill a register with ones.
bool is_constant(const Step& step) {
  return (step.plan.rule->detail & kCompares) != 0 && step.instruction.encoding != x86::Encoding::kLegacy &&
         (step.instruction.operands().back().value & 11) == 11;
}

// An element of the result depends on the share of each source that has its place. The rule's element is that
// share's size.
void smear_lanes(Step& step) {
  const int group = std::min<int>(step.plan.rule->element, vector_size(step));
  VectorBytes result{};
  for (int input = first_input(step); input <= sources_of(step).last; ++input) {
    const VectorBytes undefined = step.undefined_bytes(step.operand(input));
    for (int start = 0; start < vector_size(step) && !is_constant(step); start += group) {
      if (any_in(undefined, start, group)) set_lane(result, start / group, group, ~0ULL);
    }
  }
  const bool own_lanes = step.instruction.mask == 0 || step.operand(0).is(RegisterClass::kMask);
  const int element = own_lanes ? group : std::max<int>(step.operand(0).element, 1);
  write_lanes(step, result, vector_size(step) / element, element);
}

// The lowest element; the others come from the first source, or stay.
void smear_scalar(Step& step) {
  const Operand& to = step.operand(0);
  if (!to.is(RegisterClass::kVector) && !to.is(RegisterClass::kMask)) {
    const bool undefined = step.any_undefined(step.operand(1)) || (!to.written && step.any_undefined(to));
    return to.written ? step.set(to, all_if(undefined))
                      : step.set_flags(all_if(undefined) & (x86::kZero | x86::kParity | x86::kCarry));
  }
  const int element = step.plan.rule->element;
  const auto [first, last] = sources_of(step);
  bool undefined = false;
  for (int input = first_input(step); input <= last; ++input) {
    const Operand& from = step.operand(input);
    const bool converts = step.instruction.category == ZYDIS_CATEGORY_CONVERT;
    undefined |= any_in(step.undefined_bytes(from), 0,
                        !converts                         ? element
                        : from.is(RegisterClass::kVector) ? from.element
                                                          : from.size);
  }
  if (!to.written) return step.set_flags(all_if(undefined) & (x86::kZero | x86::kParity | x86::kCarry));
  const bool keeps_own = step.instruction.category == ZYDIS_CATEGORY_VFMA;
  VectorBytes result = step.undefined_bytes(step.operand(keeps_own ? 0 : first));
  set_lane(result, 0, element, all_if(undefined && !is_constant(step)));
  write_lanes(step, result, 1, element);
}

// The elements differ in size on the two sides. The rule has the source's as its detail.
void convert_lanes(Step& step) {
  const Operand& to = step.operand(0);
  const Operand& from = step.operand(1);
  const int element = step.plan.rule->element;
  const int source_element = step.plan.rule->detail;
  const int source_size = step.instruction.broadcast ? evex_length(step.instruction)
                          : from.is_register()       ? from.width
                                                     : from.size;
  const int lanes = std::min(vector_size(step) / element, source_size / source_element);
  const VectorBytes undefined = step.undefined_bytes(from);
  // cvtpi2ps alone keeps the rest of its destination.
  VectorBytes result =
      step.instruction.mnemonic == ZYDIS_MNEMONIC_CVTPI2PS ? step.undefined_bytes(to) : VectorBytes{};
  for (int lane = 0; lane < lanes; ++lane)
    set_lane(result, lane, element, all_if(any_in(undefined, lane * source_element, source_element)));
  write_lanes(step, result, lanes, element);
}

enum Halving : std::uint8_t { kSumOfPair, kPackSigned, kPackUnsigned };

// Compilers truncate by masking and then packing, and what cannot saturate keeps its bits.
std::uint64_t undefined_after_pack(Halving how, Shadowed wide, int element) {
  const Shadowed biased = sign_flipped(wide, 2 * element);
  const std::uint64_t low = sign_bit(2 * element) - (how == kPackSigned ? sign_bit(element) : 0);
  const std::uint64_t high = low + size_mask(element);
  if (biased.max() <= low || biased.min() >= high) return 0;
  return biased.min() >= low && biased.max() <= high ? wide.undefined : all_if(wide.undefined != 0);
}

// In each 16 bytes, the first source's elements and then the second's, at half the size.
void halve_lanes(Step& step) {
  const auto how = static_cast<Halving>(step.plan.rule->detail);
  const int element = step.plan.rule->element;
  const int size = vector_size(step);
  const int block = std::min(size, 16);
  const auto [first, last] = sources_of(step);
  const std::array inputs{Lanes(step, first), Lanes(step, last)};
  VectorBytes result{};
  for (int byte = 0; byte < size; byte += element) {
    const int offset = 2 * (byte % block);
    const int source_byte = byte - byte % block + offset % block;
    const Lanes& source = inputs[offset / block];
    const std::uint64_t undefined =
        how == kSumOfPair
            ? all_if(any_in(source.undefined, source_byte, 2 * element))
            : undefined_after_pack(how, source.at(source_byte / (2 * element), 2 * element), element);
    set_lane(result, byte / element, element, undefined);
  }
  write_lanes(step, result, size / element, element);
}

// The size of an element in one half of a name such as cvttps2udq.
std::uint8_t converted_size(std::string_view type) {
  if (type.ends_with("dq") || type.ends_with("pi")) return 4;
  if (type.ends_with("qq")) return 8;
  if (type.ends_with('x')) type.remove_suffix(1);
  return type.ends_with('w') ? 2 : Name::float_size(type.back());
}

}  // namespace

Rule approximate_lane_rule(std::string_view mnemonic) {
  const Name name(mnemonic);
  const auto lanes = [](std::uint8_t group, int shape = 0) {
    return Rule{smear_lanes, Rule::Precision::kLanes, group, static_cast<std::uint8_t>(shape)};
  };
  const std::string_view text = name.text();
  if (name.is({"cvtneps2bf16"})) return {convert_lanes, Rule::Precision::kLanes, 2, 4};
  if (name.begins({"cvtne", "fcm", "fmulc", "fmaddc", "4f", "p4", "exp2"})) return {};
  if (name.begins({"cvt"})) {
    const std::string_view from = text.substr(0, text.find('2'));
    const std::string_view to = text.substr(from.size() + 1);
    if (to.starts_with('s') || to == "usi")
      return {smear_scalar, Rule::Precision::kLanes, name.element(), kUnary};
    return {convert_lanes, Rule::Precision::kLanes, converted_size(to), converted_size(from)};
  }
  if (name.begins({"pmovs", "pmovus"}))
    return {convert_lanes, Rule::Precision::kLanes, name.element(),
            Name::integer_size(text[text.size() - 2])};
  if (name.begins({"pack"}))
    return {halve_lanes, Rule::Precision::kLanes, name.element(),
            name.begins({"packss"}) ? kPackSigned : kPackUnsigned};
  if (name.begins({"phadd", "phsub", "hadd", "hsub"}))
    return {halve_lanes, Rule::Precision::kLanes, name.element(), kSumOfPair};
  const bool unary = name.begins({"sqrt", "rsqrt", "rcp", "round", "rndscale", "reduce", "getexp", "getmant",
                                  "fpclass", "pabs", "plzcnt", "popcnt"});
  const bool accumulates = name.begins({"fmadd", "fmsub", "fnmadd", "fnmsub", "fixupimm", "dpbf16"});
  const int shape = unary ? kUnary : accumulates ? kAccumulates : name.begins({"cmp"}) ? kCompares : 0;
  if (name.is_scalar_float())
    return {smear_scalar, Rule::Precision::kLanes, name.element(), static_cast<std::uint8_t>(shape)};
  if (name.is_packed_float() || (unary && text != "popcnt") || name.begins({"gf2p8mul"})) {
    return lanes(name.element(), shape);
  }
  return {};
}

}  // namespace mylna::memcheck
