// Definedness through pcmpestri and its kin. The comparison is carried out in a logic of three values, so
// what lies beyond a length, a terminator or the match that is asked for has no effect.

#include "tools/memcheck/rules/lanes.h"
#include "tools/memcheck/rules/table.h"

namespace mylna::memcheck {
namespace {

// One truth value for each element of a string.
struct Truths {
  std::uint32_t sure = 0, possible = 0;

  static Truths all_if(bool sure, bool possible) { return {sure ? ~0U : 0, possible ? ~0U : 0}; }
  Truths operator&(Truths other) const { return {sure & other.sure, possible & other.possible}; }
  Truths operator|(Truths other) const { return {sure | other.sure, possible | other.possible}; }
  Truths operator~() const { return {~possible, ~sure}; }
  Truths operator>>(int count) const { return {sure >> count, possible >> count}; }
  // That of one element, for all.
  Truths spread(int index) const { return all_if((sure >> index & 1) != 0, (possible >> index & 1) != 0); }
  std::uint32_t undefined() const { return sure ^ possible; }
};

enum StringControl : std::uint8_t {
  kOfWords = 1,
  kOfSigned = 2,
  kAggregation = 12,
  kNegates = 16,
  kOnlyValid = 32,
  kLastOrWide = 64
};
enum Aggregation : std::uint8_t { kEqualAny = 0, kRanges = 4, kEqualEach = 8, kEqualOrdered = 12 };
enum StringForm : std::uint8_t { kHasLengths = 1, kGivesIndex = 2 };

struct PackedString {
  std::array<Shadowed, 16> at;  // in unsigned order
  int count;
  Truths valid;

  PackedString(Step& step, int side, int control) : count((control & kOfWords) != 0 ? 8 : 16) {
    const Lanes lanes(step, side);
    const int element = 16 / count;
    bool sure = true;
    bool possible = true;
    for (int index = 0; index < count; ++index) {
      const Shadowed lane = lanes.at(index, element);
      at[index] = (control & kOfSigned) != 0 ? sign_flipped(lane, element) : lane;
      sure &= lane.min() != 0;
      possible &= lane.max() != 0;
      valid = valid | (Truths::all_if(sure, possible) & Truths{1U << index, 1U << index});
    }
    if ((step.plan.rule->detail & kHasLengths) != 0)
      set_length(step.get_gpr(side == 0 ? x86::kRax : x86::kRdx, step.operand(3).size), step.operand(3).size);
  }

  // Its absolute value counts, up to the number of elements.
  void set_length(Shadowed length, int size) {
    const auto prefix = [this](std::uint64_t elements) {
      return static_cast<std::uint32_t>(low_bits(static_cast<int>(std::min<std::uint64_t>(elements, count))));
    };
    const auto negated = [size](std::uint64_t value) { return -value & size_mask(size); };
    const Truths positive{prefix(length.min()), prefix(length.max())};
    const Truths negative{prefix(negated(length.max())), prefix(negated(length.min()))};
    valid = (length.undefined & sign_bit(size)) != 0 ? Truths{0, prefix(count)}
            : (length.value & sign_bit(size)) != 0   ? negative
                                                     : positive;
  }

  // `test` gives its answer for an element as if for all.
  template <class Test>
  Truths where(Test test) const {
    Truths result;
    for (int index = 0; index < count; ++index)
      result = result | (test(index) & Truths{1U << index, 1U << index});
    return result;
  }
};

Truths are_equal(Shadowed a, Shadowed b) {
  const bool undefined = equality_undefined(a, b);
  return Truths::all_if(!undefined && a.value == b.value, undefined || a.value == b.value);
}
Truths are_ordered(Shadowed a, Shadowed b) { return Truths::all_if(a.max() <= b.min(), a.min() <= b.max()); }

Truths aggregate(Aggregation how, const PackedString& wanted, const PackedString& text) {
  if (how == kEqualEach) {
    const Truths equal = text.where([&](int at) { return are_equal(wanted.at[at], text.at[at]); });
    return (equal & wanted.valid & text.valid) | (~wanted.valid & ~text.valid);
  }
  Truths result = Truths::all_if(how == kEqualOrdered, how == kEqualOrdered);
  for (int index = 0; index < wanted.count && (wanted.valid >> index).possible != 0; ++index) {
    if (how == kRanges && index % 2 == 0) continue;
    const Truths matches = text.valid & text.where([&](int at) {
      return how == kRanges
                 ? are_ordered(wanted.at[index - 1], text.at[at]) & are_ordered(text.at[at], wanted.at[index])
                 : are_equal(wanted.at[index], text.at[at]);
    });
    // A word may run off the end of the register.
    const auto beyond = static_cast<std::uint32_t>(~low_bits(text.count - index));
    result = how == kEqualOrdered
                 ? result & (~wanted.valid.spread(index) | matches >> index | Truths{beyond, beyond})
                 : result | (wanted.valid.spread(index) & matches);
  }
  return result;
}

void compare_packed_strings(Step& step) {
  const auto control = static_cast<int>(step.operand(2).value);
  const PackedString wanted(step, 0, control);
  const PackedString text(step, 1, control);
  Truths truths = aggregate(static_cast<Aggregation>(control & kAggregation), wanted, text);
  if ((control & kNegates) != 0)
    truths = (control & kOnlyValid) != 0 ? (~truths & text.valid) | (truths & ~text.valid) : ~truths;
  const Shadowed found = Shadowed{truths.sure, truths.undefined()}.masked(low_bits(text.count));
  step.set_flags(flag_if(zero_test_undefined(found), x86::kCarry) |
                 flag_if((found.undefined & 1) != 0, x86::kOverflow) |
                 flag_if(text.valid.spread(text.count - 1).undefined() != 0, x86::kZero) |
                 flag_if(wanted.valid.spread(text.count - 1).undefined() != 0, x86::kSign));
  const bool last_or_wide = (control & kLastOrWide) != 0;
  if ((step.plan.rule->detail & kGivesIndex) != 0)
    return step.set_gpr(x86::kRcx, all_if(first_one_undefined(found, last_or_wide)) & (2 * text.count - 1));
  VectorBytes mask = from_word(found.undefined);
  for (int lane = 0; last_or_wide && lane < text.count; ++lane)
    set_lane(mask, lane, 16 / text.count, all_if((found.undefined >> lane & 1) != 0));
  step.set_bytes(step.instruction.operands().back(), mask);
}

}  // namespace

RuleRows string_compare_rules() {
  static constexpr RuleRow kRows[] = {
      {exact_rule(compare_packed_strings), MYLNA_X86(PCMPISTRM, VPCMPISTRM)},
      {exact_rule(compare_packed_strings).with(kHasLengths), MYLNA_X86(PCMPESTRM, VPCMPESTRM)},
      {exact_rule(compare_packed_strings).with(kGivesIndex), MYLNA_X86(PCMPISTRI, VPCMPISTRI)},
      {exact_rule(compare_packed_strings).with(kHasLengths | kGivesIndex), MYLNA_X86(PCMPESTRI, VPCMPESTRI)},
  };
  return kRows;
}

}  // namespace mylna::memcheck
