// Definedness through the instructions that shift, count, select or test the bits of a general register.

#include "tools/memcheck/rules/step.h"
#include "tools/memcheck/rules/table.h"

namespace mylna::memcheck {
namespace {

enum ShiftKind : std::uint8_t {
  kShiftLeft,
  kShiftRight,
  kShiftSigned,
  kRotateLeft,
  kRotateRight,
  kDoubleLeft,
  kDoubleRight
};

// The result, and the last bit that left it. It serves for values and for undefined bits alike.
std::pair<std::uint64_t, bool> shifted(ShiftKind kind, std::uint64_t bits, std::uint64_t filler, int count,
                                       int size) {
  const int width = 8 * size;
  if (kind == kRotateLeft || kind == kRotateRight) {
    filler = bits;
    count = (count - 1) % width + 1;
  }
  if (kind == kShiftSigned) filler = all_if((bits & sign_bit(size)) != 0);
  if (kind == kShiftLeft || kind == kRotateLeft || kind == kDoubleLeft) {
    const auto joined = (static_cast<unsigned __int128>(bits) << 64 | filler << (64 - width)) << (count - 1);
    return {static_cast<std::uint64_t>(joined << 1 >> 64), (joined >> 64 & sign_bit(size)) != 0};
  }
  const auto joined = (static_cast<unsigned __int128>(filler) << width | bits) >> (count - 1);
  return {static_cast<std::uint64_t>(joined >> 1), (joined & 1) != 0};
}

void shift(Step& step) {
  const auto kind = static_cast<ShiftKind>(step.plan.rule->detail);
  const int size = step.size();
  const bool is_double = kind >= kDoubleLeft;
  const Shadowed bits = step.get(step.instruction.operand_count == 3 && !is_double ? 1 : 0);
  const Shadowed filler = is_double ? step.get(1) : Shadowed{};
  const Shadowed count = step.get(step.instruction.operand_count - 1).masked(size == 8 ? 63 : 31);
  const bool sets_flags = step.instruction.flags_touched != 0;
  if (count.max() == 0) return step.set(0, bits.undefined);
  if (count.undefined != 0 || (is_double && count.value > 8U * size)) {
    const bool undefined = (count.undefined | bits.undefined | filler.undefined) != 0;
    if (sets_flags) step.set_flags(all_if(undefined));
    return step.set(0, all_if(undefined));
  }
  const auto steps = static_cast<int>(count.value);
  const auto [undefined, carry_undefined] = shifted(kind, bits.undefined, filler.undefined, steps, size);
  const Shadowed result{shifted(kind, bits.value, filler.value, steps, size).first, undefined};
  const bool signs_undefined = carry_undefined || ((bits.undefined | undefined) & sign_bit(size)) != 0;
  if (sets_flags)
    step.set_flags(result_flags(result, size) | flag_if(carry_undefined, x86::kCarry) |
                   flag_if(signs_undefined, x86::kOverflow));
  step.set(0, undefined);
}

// rcl and rcr turn a ring of the operand and the carry.
template <bool kLeft>
void rotate_through_carry(Step& step) {
  const int width = 8 * step.size();
  const Shadowed count = step.get(1).masked(width == 64 ? 63 : 31);
  const DoubleWord ring = DoubleWord{step.flags().undefined & x86::kCarry} << width | step.get(0).undefined;
  if (count.undefined != 0) {
    step.set_flags(x86::kCarry | x86::kOverflow);
    return step.set(0, ~0ULL);
  }
  const auto steps = static_cast<int>(count.value % (width + 1));
  const int left = kLeft ? steps : width + 1 - steps;
  const DoubleWord turned = ring << left | ring >> (width + 1 - left);
  if (count.value != 0)
    step.set_flags(flag_if((turned >> width & 1) != 0, x86::kCarry) |
                   flag_if((turned >> (width - (kLeft ? 1 : 2)) & 3) != 0, x86::kOverflow));
  step.set(0, static_cast<std::uint64_t>(turned));
}

template <bool kFromTop, bool kKeepsOnZero>
void count_zeros(Step& step) {
  const Shadowed bits = step.get(1);
  const bool known = !first_one_undefined(bits, kFromTop);
  const bool zero_undefined = zero_test_undefined(bits);
  step.set_flags(kKeepsOnZero ? flag_if(zero_undefined, x86::kZero)
                              : flag_if(zero_undefined, x86::kCarry) | flag_if(!known, x86::kZero));
  if (kKeepsOnZero && bits.max() == 0) return;
  if (kKeepsOnZero && zero_undefined)
    return step.set_gpr(x86::Gpr(step.operand(0).reg.index), ~0ULL, step.size() == 2 ? 2 : 8);
  step.set(0, all_if(!known) & (16U * step.size() - 1));
}

void count_ones(Step& step) {
  const Shadowed bits = step.get(1);
  step.set_flags(flag_if(zero_test_undefined(bits), x86::kZero));
  step.set(0, all_if(bits.undefined != 0) & (16U * step.size() - 1));
}

// blsi, blsr and blsmsk: the detail is the function of x and x - 1.
void lowest_bit(Step& step) {
  const Shadowed bits = step.get(1);
  const Shadowed result = bitwise(step.plan.rule->detail, bits, subtract(bits, {1}));
  // Above a defined 1, x and x - 1 are the same bits, so blsi and blsmsk give zeros there.
  const bool keeps_upper = step.instruction.mnemonic == ZYDIS_MNEMONIC_BLSR;
  const Shadowed exact = result.masked(keeps_upper ? ~0ULL : bits.ones() ^ (bits.ones() - 1));
  step.set_flags(result_flags(exact, step.size()) | flag_if(zero_test_undefined(bits), x86::kCarry));
  step.set(0, exact.undefined);
}

// bzhi, bextr, pdep and pext move bits as their last operand says.
std::uint64_t select_bits(ZydisMnemonic mnemonic, std::uint64_t bits, std::uint64_t control) {
  const int first = static_cast<int>(control & 0xFF);
  if (mnemonic == ZYDIS_MNEMONIC_BZHI) return bits & low_bits(first);
  if (mnemonic == ZYDIS_MNEMONIC_BEXTR)
    return first >= 64 ? 0 : bits >> first & low_bits(static_cast<int>(control >> 8 & 0xFF));
  std::uint64_t result = 0;
  for (int packed = 0; control != 0; control &= control - 1, ++packed) {
    const int spread = std::countr_zero(control);
    result |=
        mnemonic == ZYDIS_MNEMONIC_PDEP ? (bits >> packed & 1) << spread : (bits >> spread & 1) << packed;
  }
  return result;
}

// The bits of the result that the undefined part of the control can reach.
std::uint64_t selected_blindly(ZydisMnemonic mnemonic, Shadowed control) {
  if (control.undefined == 0) return 0;
  const auto below = [](std::uint64_t count) { return low_bits(static_cast<int>(count)); };
  const std::uint64_t sure = low_bits(std::countr_zero(control.undefined));
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_BZHI: return below(control.max()) & ~below(control.min());
    case ZYDIS_MNEMONIC_BEXTR: return all_if((control.min() & 0xFF) < 64) & below(control.max() >> 8);
    case ZYDIS_MNEMONIC_PDEP: return control.max() & ~sure;
    default: return below(std::popcount(control.max())) & ~below(std::popcount(control.value & sure));
  }
}

void select(Step& step) {
  const ZydisMnemonic mnemonic = step.instruction.mnemonic;
  const Shadowed bits = step.get(1);
  const Shadowed control = step.get(2).masked(size_mask(step.plan.rule->detail));
  const Shadowed result{
      select_bits(mnemonic, bits.value, control.value),
      select_bits(mnemonic, bits.undefined, control.value) | selected_blindly(mnemonic, control)};
  if (step.instruction.flags_written != 0)
    step.set_flags(result_flags(result, step.size()) | flag_if(control.undefined != 0, x86::kCarry));
  step.set(0, result.undefined);
}

// extrq and insertq take a length and a place of six bits each. They leave the upper half open.
template <bool kInserts>
void move_field(Step& step) {
  const int count = step.instruction.operand_count;
  const auto control = [&](int part) {
    if (step.operand(count - 1).is_immediate()) return step.get(count - 2 + part).masked(63);
    const int byte = (kInserts ? 8 : 0) + part;
    return Shadowed{step.value_bytes(step.operand(1))[byte], step.undefined_bytes(step.operand(1))[byte]}
        .masked(63);
  };
  const Shadowed length = control(0);
  const Shadowed place = control(1);
  const std::uint64_t field = length.value == 0 ? ~0ULL : low_bits(static_cast<int>(length.value));
  VectorBytes result = step.undefined_bytes(step.operand(0));
  const std::uint64_t old = word_at(result.data());
  const std::uint64_t moved = kInserts ? (old & ~(field << place.value)) | (step.get(1).undefined & field)
                                                                               << place.value
                                       : old >> place.value & field;
  set_lane(result, 0, 8, moved | all_if((length.undefined | place.undefined) != 0));
  step.set_bytes(step.operand(0), result);
}

// Of memory, only the byte with the bit counts: bitmaps need not end at a whole word.
void test_bit(Step& step) {
  const Shadowed place = step.get(1).masked(needs_helper(step.instruction) ? ~0ULL : 8U * step.size() - 1);
  const auto index = static_cast<int>(place.value & (8U * step.size() - 1));
  const bool narrows = step.operand(0).is_memory() && place.undefined == 0;
  const Address byte = step.address + index / 8;
  const std::uint64_t bit = 1ULL << (narrows ? index % 8 : index);
  const std::uint64_t undefined = narrows ? step.load_word(byte, 1) : step.get(0).undefined;
  step.set_flags(flag_if(place.undefined != 0 || (undefined & bit) != 0, x86::kCarry));
  if (!step.operand(0).written) return;
  const bool flips = step.instruction.mnemonic == ZYDIS_MNEMONIC_BTC;
  const std::uint64_t result = (flips ? undefined : undefined & ~bit) | all_if(place.undefined != 0);
  narrows ? step.store_word(byte, 1, result) : step.set(0, result);
}

}  // namespace

RuleRows bit_field_rules() {
  static constexpr RuleRow kRows[] = {
      {exact_rule(shift).with(kShiftLeft), MYLNA_X86(SHL, SHLX)},
      {exact_rule(shift).with(kShiftRight), MYLNA_X86(SHR, SHRX)},
      {exact_rule(shift).with(kShiftSigned), MYLNA_X86(SAR, SARX)},
      {exact_rule(shift).with(kRotateLeft), MYLNA_X86(ROL)},
      {exact_rule(shift).with(kRotateRight), MYLNA_X86(ROR, RORX)},
      {exact_rule(shift).with(kDoubleLeft), MYLNA_X86(SHLD)},
      {exact_rule(shift).with(kDoubleRight), MYLNA_X86(SHRD)},
      {exact_rule(rotate_through_carry<false>), MYLNA_X86(RCR)},
      {exact_rule(rotate_through_carry<true>), MYLNA_X86(RCL)},
      {exact_rule(count_zeros<false, false>), MYLNA_X86(TZCNT)},
      {exact_rule(count_zeros<false, true>), MYLNA_X86(BSF)},
      {exact_rule(count_zeros<true, false>), MYLNA_X86(LZCNT)},
      {exact_rule(count_zeros<true, true>), MYLNA_X86(BSR)},
      {exact_rule(count_ones), MYLNA_X86(POPCNT)},
      {exact_rule(lowest_bit).with(kInputA & ~kInputB), MYLNA_X86(BLSI)},
      {exact_rule(lowest_bit).with(kInputA ^ kInputB), MYLNA_X86(BLSMSK)},
      {exact_rule(lowest_bit).with(kInputA & kInputB), MYLNA_X86(BLSR)},
      {exact_rule(select).with(1), MYLNA_X86(BZHI)},
      {exact_rule(select).with(2), MYLNA_X86(BEXTR)},
      {exact_rule(select).with(8), MYLNA_X86(PDEP, PEXT)},
      {exact_rule(move_field<false>), MYLNA_X86(EXTRQ)},
      {exact_rule(move_field<true>), MYLNA_X86(INSERTQ)},
      {exact_rule(test_bit), MYLNA_X86(BT, BTC, BTR, BTS)},
  };
  return kRows;
}

}  // namespace mylna::memcheck
