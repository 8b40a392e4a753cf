// Definedness through the vector, MMX and mask registers. Rules are chosen by the mnemonic's name,
// which says more of the elements than the decoder does.

#include <initializer_list>

#include "tools/memcheck/step.h"

namespace mylna::memcheck {
namespace {

using x86::RegisterClass;

// The inputs of an instruction with two: the destination is the first, unless it has sources of its own.
struct Sources {
  int first, last;
};

Sources sources_of(const Step& step) {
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
void write_lanes(Step& step, VectorBytes result, int lanes, int element) {
  const Operand& to = step.operand(0);
  const Shadowed mask = step.write_mask();
  if (to.is(RegisterClass::kMask) && step.instruction.encoding == x86::Encoding::kEvex) {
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

int vector_size(const Step& step) {
  const Operand& sized = step.operand(0).is(RegisterClass::kMask) ? step.operand(1) : step.operand(0);
  return sized.is_register() ? sized.width : sized.size;
}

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
std::uint64_t multiply_lane(const Step& /*step*/, Shadowed a, Shadowed b, int /*size*/) {
  return undefined_after_multiply(a, b);
}
std::uint64_t multiply_halves(const Step& /*step*/, Shadowed a, Shadowed b, int /*size*/) {
  return all_if(((a.undefined | b.undefined) & UINT32_MAX) != 0);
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

enum Shape : std::uint8_t { kUnary = 1, kAccumulates = 2, kSameIsConstant = 4 };

int first_input(const Step& step) {
  const std::uint8_t shape = step.plan.rule->detail;
  const auto [first, last] = sources_of(step);
  return (shape & kAccumulates) != 0 ? 0 : (shape & kUnary) != 0 ? last : first;
}

// An element of the result depends on the share of each source that has its place. The rule's element is that
// share's size.
void smear_lanes(Step& step) {
  const int group = std::min<int>(step.plan.rule->element, vector_size(step));
  const auto [first, last] = sources_of(step);
  VectorBytes result{};
  const bool constant = (step.plan.rule->detail & kSameIsConstant) != 0 && step.same_register(first, last);
  for (int input = first_input(step); input <= last && !constant; ++input) {
    const VectorBytes undefined = step.undefined_bytes(step.operand(input));
    for (int start = 0; start < vector_size(step); start += group) {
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
  VectorBytes result =
      step.undefined_bytes(step.operand((step.plan.rule->detail & kAccumulates) != 0 ? 0 : first));
  set_lane(result, 0, element, all_if(undefined));
  write_lanes(step, result, 1, element);
}

// The elements differ in size on the two sides. The rule has the source's as its detail.
void convert_lanes(Step& step) {
  const Operand& to = step.operand(0);
  const Operand& from = step.operand(1);
  const int element = step.plan.rule->element;
  const int source_element = step.plan.rule->detail;
  const int source_size = step.instruction.broadcast
                              ? 16 << (step.instruction.bytes[step.instruction.prefix_count + 3] >> 5 & 3)
                          : from.is_register() ? from.width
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

// In each 16 bytes, the first source's elements and then the second's, at half the size: packs and horizontal
// sums.
void halve_lanes(Step& step) {
  const int element = step.plan.rule->element;
  const int size = vector_size(step);
  const int block = std::min(size, 16);
  const auto [first, last] = sources_of(step);
  const std::array inputs{step.undefined_bytes(step.operand(first)),
                          step.undefined_bytes(step.operand(last))};
  VectorBytes result{};
  for (int byte = 0; byte < size; byte += element) {
    const int offset = 2 * (byte % block);
    set_lane(result, byte / element, element,
             all_if(any_in(inputs[offset / block], byte - byte % block + offset % block, 2 * element)));
  }
  write_lanes(step, result, size / element, element);
}

// What follows a defined terminator has no effect.
void compare_strings(Step& step) {
  const int element = (step.operand(2).value & 1) + 1;
  bool undefined = false;
  for (const int side : {0, 1}) {
    const Lanes text(step, side);
    for (int lane = 0; lane < 16 / element && text.at(lane, element).max() != 0; ++lane)
      undefined |= text.at(lane, element).undefined != 0;
  }
  step.set_flags(all_if(undefined));
  step.set_bytes(step.operand(3), all_bytes_if(undefined));
}

void move_whole(Step& step) {
  const int element = step.plan.rule->element;
  write_lanes(step, step.undefined_bytes(step.operand(1)), vector_size(step) / element, element);
}

void clear_vectors(Step& step) {
  RegisterShadow& registers = step.registers;
  const bool keeps_low = step.instruction.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER;
  for (int index = 0; index < 16; ++index) {
    VectorBytes& bytes = registers.vector[index];
    for (int byte = keeps_low ? 16 : 0; byte < 64; ++byte) bytes[byte] = 0;
    if (!any_in(bytes, 0, 16)) registers.set_dirty(kVectorSlots + index, false);
  }
  registers.set_dirty(kUpperSlot, false);
}

enum ControlBits : std::uint8_t { kWholeElement, kSignBit, kOneCount };

int control_operand(const Step& step) {
  const int count = step.instruction.operand_count;
  const bool has_immediate = step.operand(count - 1).is_immediate();
  switch (has_immediate ? Rule::Control::kNone : step.plan.rule->control) {
    case Rule::Control::kLast: return count - 1;
    case Rule::Control::kFirstSource: return 1;
    case Rule::Control::kDestination: return 0;
    default: return -1;
  }
}

// An instruction that only moves bits is run on the undefined bits, with its control operand as it is.
void replay(Step& step) {
  const x86::Instruction& instruction = step.instruction;
  const int control = control_operand(step);
  const int element = step.plan.rule->element;
  ReplayFile file;
  VectorBytes unsure{};
  for (int index = 0; index < instruction.operand_count; ++index) {
    const Operand& operand = step.operand(index);
    if (operand.is_immediate()) continue;
    const bool is_input = operand.read || operand.is_register();
    const bool is_controlled = control >= 0 && index != control && step.same_register(index, control);
    if (is_controlled && (operand.read || index != 0)) return apply_default(step);
    file.of(instruction, index) = index == control || is_controlled ? step.value_bytes(operand)
                                  : is_input                        ? step.undefined_bytes(operand)
                                                                    : VectorBytes{};
    if (index != control) continue;
    const VectorBytes undefined = step.undefined_bytes(operand);
    for (int lane = 0; lane < 64 / element; ++lane) {
      const std::uint64_t bits =
          step.plan.rule->detail == kOneCount ? lane_of(undefined, 0, 8) : lane_of(undefined, lane, element);
      set_lane(unsure, lane, element,
               all_if((step.plan.rule->detail == kSignBit ? bits & sign_bit(element) : bits) != 0));
    }
  }
  if (step.plan.replay == nullptr) return apply_default(step);
  const Shadowed mask = step.write_mask();
  const int target = step.operand(0).written ? 0 : instruction.operand_count - 1;
  const Operand& to = step.operand(target);
  if (control == 0 && instruction.mask != 0 && !instruction.zeroing) return apply_default(step);
  if (instruction.encoding != x86::Encoding::kLegacy || instruction.uses_x87)
    step.thread.save_extended_state();
  file.mask = mask.value;
  step.plan.replay(&file);
  VectorBytes& result = file.of(instruction, target);
  const int mask_lanes = instruction.mask == 0 ? 0 : to.size / std::max<int>(std::min<int>(to.element, 8), 1);
  const bool mask_unsure = (mask.undefined & low_bits(mask_lanes)) != 0;
  for (int byte = 0; byte < 64; ++byte) result[byte] |= unsure[byte] | all_if(mask_unsure);
  step.set_bytes(to, result);
}

class Name {
 public:
  explicit Name(std::string_view text) : text_(text.starts_with('v') ? text.substr(1) : text) {}

  bool is(std::initializer_list<std::string_view> names) const {
    return std::find(names.begin(), names.end(), text_) != names.end();
  }
  bool begins(std::initializer_list<std::string_view> prefixes) const {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [this](std::string_view prefix) { return text_.starts_with(prefix); });
  }
  // One of the stems with a letter for the element's size.
  bool is_sized(std::initializer_list<std::string_view> stems) const {
    return Name(text_.substr(0, text_.size() - 1), 0).is(stems);
  }
  bool ends(std::string_view suffix) const { return text_.ends_with(suffix); }
  bool is_packed_float() const { return ends("ps") || ends("pd") || ends("ph"); }
  bool is_scalar_float() const { return !begins({"p"}) && (ends("ss") || ends("sd") || ends("sh")); }
  std::uint8_t element() const {
    return is_packed_float() || is_scalar_float() ? float_size(text_.back()) : integer_size(text_.back());
  }
  std::string_view text() const { return text_; }

  static std::uint8_t float_size(char letter) { return letter == 'd' ? 8 : letter == 's' ? 4 : 2; }
  static std::uint8_t integer_size(char letter) {
    return letter == 'b' ? 1 : letter == 'w' ? 2 : letter == 'd' ? 4 : 8;
  }

 private:
  Name(std::string_view text, int /*verbatim*/) : text_(text) {}
  std::string_view text_;
};

constexpr auto kExactRule = Rule::Precision::kExact;
constexpr auto kLanesRule = Rule::Precision::kLanes;

Rule movement_rule(const Name& name) {
  using enum Rule::Control;
  const auto replayed = [&name](Rule::Control control = kNone, ControlBits bits = kWholeElement,
                                std::uint8_t element = 0) {
    return Rule{replay, kExactRule, element != 0 ? element : name.element(), bits, true, control};
  };
  if (name.is({"movaps", "movapd", "movups", "movupd", "movdqa", "movdqu", "lddqu", "movntdq", "movntdqa",
               "movntps", "movntpd", "movntq"})) {
    return {move_whole, kExactRule, name.element()};
  }
  if (name.begins({"movdqa", "movdqu"}))
    return {move_whole, kExactRule,
            static_cast<std::uint8_t>(name.ends("8")    ? 1
                                      : name.ends("16") ? 2
                                      : name.ends("32") ? 4
                                                        : 8)};
  if (name.is({"zeroupper", "zeroall"})) return {clear_vectors, kExactRule};
  if (name.is({"maskmovdqu", "maskmovq"})) return replayed(kFirstSource, kSignBit, 1);
  if (name.begins({"maskmov", "pmaskmov"})) return replayed(kFirstSource, kSignBit);
  if (name.begins({"blendv", "pblendv"})) return replayed(kLast, kSignBit);
  if (name.begins({"permi2"})) return replayed(kDestination);
  if (name.begins({"permt2"}) ||
      name.is({"permb", "permw", "permd", "permq", "permps", "permpd", "pmultishiftqb"}))
    return replayed(kFirstSource);
  if (name.is_sized({"psll", "psrl", "psra"})) return replayed(kLast, kOneCount);
  if (name.is({"pshufb", "permilps", "permilpd"}) ||
      name.is_sized({"psllv", "psrlv", "psrav", "prolv", "prorv", "pshldv", "pshrdv"}))
    return replayed(kLast);
  const bool truncates = name.is({"pmovqd", "pmovqw", "pmovqb", "pmovdw", "pmovdb", "pmovwb"});
  if (truncates ||
      name.is({"pshufd", "pshufhw", "pshuflw", "pshufw", "palignr", "pslldq", "psrldq", "pmovmskb"}) ||
      name.is_sized({"prol", "pror", "pshld", "pshrd", "align", "pmovm2"}) ||
      (name.begins({"pmov"}) && name.ends("2m")) ||
      name.begins({"mov",      "punpck",    "unpck",     "shuf",       "pinsr",  "pextr",
                   "insert",   "extract",   "broadcast", "pbroadcast", "blend",  "pblend",
                   "perm2",    "pmovzx",    "pmovsx",    "kmov",       "kunpck", "kshift",
                   "compress", "pcompress", "expand",    "pexpand"})) {
    return name.is({"insertq", "movdir64b"}) ? Rule{} : replayed();
  }
  return {};
}

Rule exact_lane_rule(const Name& name) {
  const auto exact = [&name](void (*apply)(Step&), int detail = 0) {
    return Rule{apply, kExactRule, name.element(), static_cast<std::uint8_t>(detail)};
  };
  if (name.begins({"pandn", "andnp", "kandn"})) return exact(logic_lanes, ~kInputA & kInputB);
  if (name.is({"pand"})) return {logic_lanes, kExactRule, 8, kInputA & kInputB};
  if (name.begins({"pand", "andp", "kand"})) return exact(logic_lanes, kInputA & kInputB);
  if (name.begins({"kortest"})) return exact(test_to_flags, 1);
  if (name.is({"ptest"})) return {test_to_flags, kExactRule, 1};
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
  if (name.is({"pcmpistri", "pcmpistrm"})) return {compare_strings, kLanesRule};
  if (name.is_sized({"pmull"})) return {by_lane<multiply_lane>, kLanesRule, name.element()};
  if (name.is({"pmuludq", "pmuldq"})) return {by_lane<multiply_halves>, kLanesRule, 8};
  return {};
}

// The size of an element in one half of a name such as cvttps2udq.
std::uint8_t converted_size(std::string_view type) {
  if (type.ends_with("dq") || type.ends_with("pi")) return 4;
  if (type.ends_with("qq")) return 8;
  if (type.ends_with('x')) type.remove_suffix(1);
  return type.ends_with('w') ? 2 : Name::float_size(type.back());
}

Rule approximate_lane_rule(const Name& name) {
  const auto lanes = [](std::uint8_t group, int shape = 0) {
    return Rule{smear_lanes, kLanesRule, group, static_cast<std::uint8_t>(shape)};
  };
  const std::string_view text = name.text();
  if (name.begins({"cvtne", "fcm", "fmulc", "fmaddc", "4f", "p4", "exp2"})) return {};
  if (name.begins({"cvt"})) {
    const std::string_view from = text.substr(0, text.find('2'));
    const std::string_view to = text.substr(from.size() + 1);
    if (to.starts_with('s') || to == "usi") return {smear_scalar, kLanesRule, name.element(), kUnary};
    return {convert_lanes, kLanesRule, converted_size(to), converted_size(from)};
  }
  if (name.begins({"pmovs", "pmovus"}))
    return {convert_lanes, kLanesRule, name.element(), Name::integer_size(text[text.size() - 2])};
  if (name.begins({"pack", "phadd", "phsub", "hadd", "hsub"}))
    return {halve_lanes, kLanesRule, name.element()};
  const bool unary = name.begins({"sqrt", "rsqrt", "rcp", "round", "rndscale", "reduce", "getexp", "getmant",
                                  "fpclass", "pabs", "plzcnt", "popcnt", "aesimc", "aeskeygen", "phminpos"});
  const bool accumulates =
      name.begins({"fmadd", "fmsub", "fnmadd", "fnmsub", "fixupimm", "pdp", "pmadd52", "dpbf16"});
  const int shape = unary ? kUnary : accumulates ? kAccumulates : name.begins({"psub"}) ? kSameIsConstant : 0;
  if (name.begins({"aes", "pclmul", "dpp", "mpsadbw", "dbpsadbw", "phminpos"})) return lanes(16, shape);
  if (name.begins({"psadbw", "gf2p8affine", "pmadd52"})) return lanes(8, shape);
  if (name.begins({"pdp"})) return lanes(4, shape);
  if (name.is_scalar_float())
    return {smear_scalar, kLanesRule, name.element(), static_cast<std::uint8_t>(shape)};
  if (name.is_packed_float() || (unary && text != "popcnt") ||
      name.begins({"padds", "paddus", "psubs", "psubus", "pavg", "pmul", "pmadd", "psign", "gf2p8mul"})) {
    return lanes(name.element(), shape);
  }
  return {};
}

}  // namespace

Rule vector_rule(std::string_view mnemonic) {
  const Name name(mnemonic);
  for (const Rule& rule : {movement_rule(name), exact_lane_rule(name), approximate_lane_rule(name)}) {
    if (rule.apply != nullptr) return rule;
  }
  return {};
}

}  // namespace mylna::memcheck
