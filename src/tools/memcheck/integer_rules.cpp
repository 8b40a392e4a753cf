// Definedness through the general registers and the flags.

#include "guest/memory.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/step.h"

namespace mylna::memcheck {
namespace {

using x86::Condition;
using enum x86::Flag;
using Wide = __int128;

constexpr std::uint16_t flag_if(bool undefined, std::uint16_t flags) { return undefined ? flags : 0; }

std::uint16_t result_flags(Shadowed result, int size) {
  result = result.masked(size_mask(size));
  return flag_if(zero_test_undefined(result), kZero) |
         flag_if((result.undefined & sign_bit(size)) != 0, kSign) |
         flag_if((result.undefined & 0xFF) != 0, kParity);
}

Shadowed carry_of(Step& step) { return step.flags().masked(kCarry); }
Shadowed source(Step& step, int index) { return step.get(index).masked(size_mask(step.size())); }

// Whether a result between `least` and `most` may, but need not, leave [low, high].
bool overflow_undefined(Wide least, Wide most, Wide low, Wide high) {
  return !(least >= low && most <= high) && !(most < low) && !(least > high);
}

// Sets the flags of a + b + carry or a - b - carry, and returns the result's undefined bits.
std::uint64_t arithmetic(Step& step, Shadowed a, Shadowed b, Shadowed carry, bool subtracts) {
  const int size = step.size();
  const Shadowed result = subtracts ? subtract(a, b, carry) : add(a, b, carry);
  const auto bounds = [&](Shadowed x, Shadowed y, Wide bias) {
    if (subtracts)
      return std::pair(Wide{x.min()} - y.max() - carry.max(), Wide{x.max()} - y.min() - carry.min());
    return std::pair(Wide{x.min()} + y.min() + carry.min() - 2 * bias,
                     Wide{x.max()} + y.max() + carry.max() - 2 * bias);
  };
  const Wide sign = sign_bit(size);
  const auto [least, most] = bounds(a, b, 0);
  const auto [signed_least, signed_most] = bounds(sign_flipped(a, size), sign_flipped(b, size), sign);
  std::uint16_t flags = result_flags(result, size) |
                        flag_if(overflow_undefined(least, most, 0, size_mask(size)), kCarry) |
                        flag_if(overflow_undefined(signed_least, signed_most, -sign, sign - 1), kOverflow) |
                        flag_if(((a.undefined | b.undefined | carry.undefined) & 15) != 0, kAdjust);
  std::uint8_t settled = 0;
  if (subtracts) {
    const auto settle = [&settled](Condition condition, bool decided) {
      settled |= (decided ? 1U : 0U) << static_cast<int>(condition) / 2;
    };
    settle(Condition::kLess, signed_most < 0 || signed_least >= 0);
    if (carry.max() == 0) {
      if (!equality_undefined(a, b)) flags &= ~kZero;
      settle(Condition::kLessOrEqual, signed_most <= 0 || signed_least > 0);
      if ((step.instruction.flags_written & kCarry) != 0)
        settle(Condition::kBelowOrEqual, most <= 0 || least > 0);
    }
  }
  step.set_flags(flags, settled);
  return result.undefined;
}

template <bool kSubtracts, bool kCarries, bool kWrites = true>
void add_or_subtract(Step& step) {
  const bool cancels = kSubtracts && step.same_register(0, 1);
  const Shadowed a = cancels ? Shadowed{} : source(step, 0);
  const Shadowed b = cancels ? Shadowed{} : source(step, 1);
  const std::uint64_t result = arithmetic(step, a, b, kCarries ? carry_of(step) : Shadowed{}, kSubtracts);
  if (!kSubtracts && !kCarries && step.same_register(0, 1)) {
    const bool top_undefined = (a.undefined & sign_bit(step.size())) != 0;
    const std::uint16_t flags = result_flags({a.value << 1, a.undefined << 1}, step.size()) |
                                flag_if((a.undefined & 8) != 0, kAdjust);
    step.set_flags(flags | flag_if(top_undefined, kCarry) |
                   flag_if(top_undefined || (flags & kSign) != 0, kOverflow));
  }
  if (kWrites) step.set(0, !kSubtracts && !kCarries && step.same_register(0, 1) ? a.undefined << 1 : result);
}

template <bool kSubtracts>
void step_by_one(Step& step) {
  step.set(0, arithmetic(step, step.get(0), {1}, {}, kSubtracts));
}

void negate(Step& step) { step.set(0, arithmetic(step, {}, step.get(0), {}, true)); }

void exchange_and_add(Step& step) {
  const Shadowed old = step.get(0);
  const std::uint64_t sum = arithmetic(step, old, step.get(1), {}, false);
  step.set(1, old.undefined);
  step.set(0, sum);
}

// The rule's detail is the truth table. andn has a destination of its own, and test none.
void logic(Step& step) {
  const int first = step.instruction.operand_count - 2;
  const std::uint8_t rows =
      step.same_register(first, first + 1) ? static_cast<std::uint8_t>(~(kInputA ^ kInputB)) : 0xFF;
  const Shadowed a = source(step, first);
  const Shadowed result = bitwise(step.plan.rule->detail, a, source(step, first + 1), {}, rows);
  step.set_flags(result_flags(result, step.size()));
  if (step.operand(0).written) step.set(0, result.undefined);
}

void copy_operand(Step& step) { step.set(0, step.get(1).undefined); }
void keep_operand(Step& step) { step.set(0, step.get(0).undefined); }
void extend_sign(Step& step) { step.set(0, sign_extended(step.get(1).undefined, step.operand(1).size)); }
void spread_sign(Step& step) { step.set(0, all_if((step.get(1).undefined & sign_bit(step.size())) != 0)); }

void look_up_byte(Step& step) {
  step.require_gpr(x86::kRax, 1);
  step.set_gpr(x86::kRax, step.get(*step.instruction.memory_operand()).undefined, 1);
}

void swap_bytes(Step& step) {
  step.set(
      0, __builtin_bswap64(step.get(step.instruction.operand_count - 1).undefined) >> (64 - 8 * step.size()));
}

void exchange(Step& step) {
  const std::uint64_t first = step.get(0).undefined;
  const std::uint64_t second = step.get(1).undefined;
  step.set(0, second);
  step.set(1, first);
}

void load_address(Step& step) {
  const Operand& address = step.operand(1);
  const int width = step.instruction.address32 ? 4 : 8;
  const Shadowed base = address.reg ? step.get_gpr(x86::Gpr(address.reg.index), width) : Shadowed{};
  const Shadowed index = address.index ? step.get_gpr(x86::Gpr(address.index.index), width) : Shadowed{};
  // Compilers double a register this way to get at a bit-field, and a doubling has no undefined carries.
  const bool doubles = address.reg == address.index && address.scale == 1;
  const Shadowed sum = doubles ? Shadowed{base.value << 1, base.undefined << 1}
                               : add(base, {index.value * address.scale, index.undefined * address.scale});
  step.set(0, add(sum, {static_cast<std::uint64_t>(address.value)}).undefined & size_mask(width));
}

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
    step.set_flags(result_flags(result, size) | flag_if(carry_undefined, kCarry) |
                   flag_if(signs_undefined, kOverflow));
  step.set(0, undefined);
}

void multiply(Step& step) {
  const int count = step.instruction.operand_count;
  if (step.operand(count - 1).hidden || step.instruction.mnemonic == ZYDIS_MNEMONIC_MULX)
    return apply_default(step);
  const Shadowed a = source(step, count - 2);
  const Shadowed b = source(step, count - 1);
  step.set_flags(all_if((a.undefined | b.undefined) != 0));
  step.set(0, undefined_after_multiply(a, b));
}

// The count is known if a defined 1 comes before every undefined bit.
template <bool kFromTop, bool kKeepsOnZero>
void count_zeros(Step& step) {
  const Shadowed bits = step.get(1);
  const bool known =
      bits.undefined == 0 || (kFromTop ? std::countl_zero(bits.ones()) < std::countl_zero(bits.undefined)
                                       : std::countr_zero(bits.ones()) < std::countr_zero(bits.undefined));
  const bool zero_undefined = zero_test_undefined(bits);
  step.set_flags(kKeepsOnZero ? flag_if(zero_undefined, kZero)
                              : flag_if(zero_undefined, kCarry) | flag_if(!known, kZero));
  if (kKeepsOnZero && bits.max() == 0) return;
  if (kKeepsOnZero && zero_undefined)
    return step.set_gpr(x86::Gpr(step.operand(0).reg.index), ~0ULL, step.size() == 2 ? 2 : 8);
  step.set(0, all_if(!known) & (16U * step.size() - 1));
}

void count_ones(Step& step) {
  const Shadowed bits = step.get(1);
  step.set_flags(flag_if(zero_test_undefined(bits), kZero));
  step.set(0, all_if(bits.undefined != 0) & (16U * step.size() - 1));
}

// blsi, blsr and blsmsk: the detail is the function of x and x - 1.
void lowest_bit(Step& step) {
  const Shadowed bits = step.get(1);
  const Shadowed result = bitwise(step.plan.rule->detail, bits, subtract(bits, {1}));
  // Above a defined 1, x and x - 1 are the same bits, so blsi and blsmsk give zeros there.
  const bool keeps_upper = step.instruction.mnemonic == ZYDIS_MNEMONIC_BLSR;
  const Shadowed exact = result.masked(keeps_upper ? ~0ULL : bits.ones() ^ (bits.ones() - 1));
  step.set_flags(result_flags(exact, step.size()) | flag_if(zero_test_undefined(bits), kCarry));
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

void select(Step& step) {
  const ZydisMnemonic mnemonic = step.instruction.mnemonic;
  const Shadowed bits = step.get(1);
  const Shadowed control = step.get(2).masked(size_mask(step.plan.rule->detail));
  const Shadowed result{
      select_bits(mnemonic, bits.value, control.value),
      select_bits(mnemonic, bits.undefined, control.value) | all_if(control.undefined != 0)};
  if (step.instruction.flags_written != 0)
    step.set_flags(result_flags(result, step.size()) | flag_if(control.undefined != 0, kCarry));
  step.set(0, result.undefined);
}

void test_bit(Step& step) {
  const Shadowed bits = step.get(0);
  const Shadowed place = step.get(1).masked(needs_helper(step.instruction) ? ~0ULL : 8U * step.size() - 1);
  const std::uint64_t bit = 1ULL << (place.value & (8U * step.size() - 1));
  step.set_flags(flag_if(place.undefined != 0 || (bits.undefined & bit) != 0, kCarry));
  const bool flips = step.instruction.mnemonic == ZYDIS_MNEMONIC_BTC;
  if (step.operand(0).written)
    step.set(0, (flips ? bits.undefined : bits.undefined & ~bit) | all_if(place.undefined != 0));
}

void set_on_condition(Step& step) {
  step.set(0, step.condition_undefined(step.instruction.condition) ? 1 : 0);
}

// Compilers choose between a branch and a conditional move freely, and may move what is never used.
// So an undefined condition is no error here; it makes the bits undefined in which the two values differ.
void move_on_condition(Step& step) {
  const bool undefined = step.condition_undefined(step.instruction.condition);
  const bool moves = x86::condition_holds(step.instruction.condition, step.thread.regs.rflags);
  const Shadowed chosen = step.get(moves ? 1 : 0);
  const Shadowed other = step.get(moves ? 0 : 1);
  step.set(0, chosen.undefined | (all_if(undefined) & (other.undefined | (chosen.value ^ other.value))));
}

void compare_and_exchange(Step& step) {
  const Shadowed expected = step.get_gpr(x86::kRax, step.size());
  const Shadowed old = step.get(0);
  const Shadowed wanted = step.get(1);
  const std::uint64_t unsure = all_if(equality_undefined(expected, old));
  arithmetic(step, expected, old, {}, true);
  // Atomic bit-field updates compare padding with a copy of itself: the outcome is whatever it is.
  if (step.instruction.locked) step.set_flags(0);
  const std::uint64_t spread = step.instruction.locked ? 0 : unsure;
  if (expected.value == old.value) step.set(0, wanted.undefined | spread);
  if (expected.value != old.value) step.set_gpr(x86::kRax, old.undefined | spread, step.size());
  if (spread != 0) {
    step.set(0, spread);
    step.set_gpr(x86::kRax, spread, step.size() == 4 ? 8 : step.size());
    if (step.operand(0).is_register() && step.size() == 4)
      step.set_gpr(x86::Gpr(step.operand(0).reg.index), spread);
  }
}

void compare_and_exchange_pair(Step& step) {
  const int half = step.size() / 2;
  const VectorBytes old = step.undefined_bytes(step.operand(0));
  const VectorBytes value = step.value_bytes(step.operand(0));
  const bool undefined = any_in(old, 0, step.size()) || (step.get_gpr(x86::kRax, half).undefined |
                                                         step.get_gpr(x86::kRdx, half).undefined) != 0;
  if (undefined && !step.instruction.locked) {
    step.set_flags(x86::kZero);
    step.set_gpr(x86::kRax, ~0ULL);
    step.set_gpr(x86::kRdx, ~0ULL);
    return step.set_bytes(step.operand(0), all_bytes_if(true));
  }
  step.set_flags(0);
  if (lane_of(value, 0, half) != step.get_gpr(x86::kRax, half).value ||
      lane_of(value, 1, half) != step.get_gpr(x86::kRdx, half).value) {
    step.set_gpr(x86::kRax, lane_of(old, 0, half));
    return step.set_gpr(x86::kRdx, lane_of(old, 1, half));
  }
  VectorBytes wanted{};
  set_lane(wanted, 0, half, step.get_gpr(x86::kRbx, half).undefined);
  set_lane(wanted, 1, half, step.get_gpr(x86::kRcx, half).undefined);
  step.set_bytes(step.operand(0), wanted);
}

void flags_to_ah(Step& step) {
  step.set_gpr(x86::kRax, (step.registers.of(x86::kRax) & 0xFF) | (step.flags().undefined & 0xFF) << 8, 2);
}
void ah_to_flags(Step& step) { step.set_flags(step.get_gpr(x86::kRax, 2).undefined >> 8); }

void push(Step& step) {
  const int size = step.instruction.operand_size;
  step.store_word(step.thread.sp() - size, size,
                  step.instruction.operand_count == 0 ? step.flags().undefined : step.get(0).undefined);
}

void pop(Step& step) {
  const std::uint64_t undefined = step.load_word(step.thread.sp(), step.instruction.operand_size);
  step.instruction.operand_count == 0 ? step.set_flags(undefined) : step.set(0, undefined);
}

void leave(Step& step) {
  step.require_gpr(x86::kRbp);
  const int size = step.instruction.operand_size;
  step.set_gpr(x86::kRbp, step.load_word(step.thread.gpr(x86::kRbp), size), size);
}

void enter(Step& step) {
  const int levels = static_cast<int>(step.operand(1).value & 31);
  const int size = step.instruction.operand_size;
  if (levels > 1) step.require_gpr(x86::kRbp);
  for (int level = 0; level <= levels; ++level) {
    const std::uint64_t pushed = level == 0 ? step.get_gpr(x86::kRbp).undefined
                                 : level < levels
                                     ? step.load_word(step.thread.gpr(x86::kRbp) - size * level, size)
                                     : 0;
    step.store_word(step.thread.sp() - size * (level + 1), size, pushed);
  }
  step.set_gpr(x86::kRbp, 0, size);
}

void transfer(Step& step) {
  const bool returns = step.instruction.flow == x86::Flow::kReturn;
  if ((returns ? step.load_word(step.thread.sp(), 8) : step.get(0).undefined) != 0) {
    report_error(step.thread, UndefinedValue{8, step.origin()});
    if (!returns && step.operand(0).is_register()) step.set(0, 0);
  }
  if (step.instruction.is_call()) step.store_word(step.thread.sp() - 8, 8, 0);
}

void branch(Step& step) {
  if (step.instruction.flow == x86::Flow::kBranch) return step.require_condition(step.instruction.condition);
  const int width = step.instruction.address32 ? 4 : 8;
  const bool counts = step.instruction.writes(x86::kRcx);
  const Shadowed count =
      subtract(step.get_gpr(x86::kRcx, width), {counts ? 1U : 0U}).masked(size_mask(width));
  if (zero_test_undefined(count)) {
    report_error(step.thread, UndefinedCondition{step.origin()});
    step.registers.define(x86::kRcx);
  } else if (counts) {
    step.set_gpr(x86::kRcx, count.undefined, width);
  }
  if (step.instruction.flags_read != 0) step.require_condition(Condition::kEqual);
}

}  // namespace

Rule integer_rule(ZydisMnemonic mnemonic, ZydisInstructionCategory category) {
  const auto exact = [](void (*apply)(Step&), int detail = 0) {
    return Rule{apply, Rule::Precision::kExact, 0, static_cast<std::uint8_t>(detail)};
  };
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVDIRI: return exact(copy_operand);
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CBW:
    case ZYDIS_MNEMONIC_CWDE:
    case ZYDIS_MNEMONIC_CDQE: return exact(extend_sign);
    case ZYDIS_MNEMONIC_CWD:
    case ZYDIS_MNEMONIC_CDQ:
    case ZYDIS_MNEMONIC_CQO: return exact(spread_sign);
    case ZYDIS_MNEMONIC_MOVBE:
    case ZYDIS_MNEMONIC_BSWAP: return exact(swap_bytes);
    case ZYDIS_MNEMONIC_XLAT: return exact(look_up_byte);
    case ZYDIS_MNEMONIC_XCHG: return exact(exchange);
    case ZYDIS_MNEMONIC_LEA: return exact(load_address);
    case ZYDIS_MNEMONIC_ADD: return exact(add_or_subtract<false, false>);
    case ZYDIS_MNEMONIC_ADC: return exact(add_or_subtract<false, true>);
    case ZYDIS_MNEMONIC_SUB: return exact(add_or_subtract<true, false>);
    case ZYDIS_MNEMONIC_SBB: return exact(add_or_subtract<true, true>);
    case ZYDIS_MNEMONIC_CMP: return exact(add_or_subtract<true, false, false>);
    case ZYDIS_MNEMONIC_INC: return exact(step_by_one<false>);
    case ZYDIS_MNEMONIC_DEC: return exact(step_by_one<true>);
    case ZYDIS_MNEMONIC_NEG: return exact(negate);
    case ZYDIS_MNEMONIC_XADD: return exact(exchange_and_add);
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_TEST: return exact(logic, kInputA & kInputB);
    case ZYDIS_MNEMONIC_OR: return exact(logic, kInputA | kInputB);
    case ZYDIS_MNEMONIC_XOR: return exact(logic, kInputA ^ kInputB);
    case ZYDIS_MNEMONIC_ANDN: return exact(logic, ~kInputA & kInputB);
    case ZYDIS_MNEMONIC_NOT: return exact(keep_operand);
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHLX: return exact(shift, kShiftLeft);
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SHRX: return exact(shift, kShiftRight);
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_SARX: return exact(shift, kShiftSigned);
    case ZYDIS_MNEMONIC_ROL: return exact(shift, kRotateLeft);
    case ZYDIS_MNEMONIC_ROR:
    case ZYDIS_MNEMONIC_RORX: return exact(shift, kRotateRight);
    case ZYDIS_MNEMONIC_SHLD: return exact(shift, kDoubleLeft);
    case ZYDIS_MNEMONIC_SHRD: return exact(shift, kDoubleRight);
    case ZYDIS_MNEMONIC_IMUL: return {multiply, Rule::Precision::kLanes};
    case ZYDIS_MNEMONIC_BSF: return exact(count_zeros<false, true>);
    case ZYDIS_MNEMONIC_BSR: return exact(count_zeros<true, true>);
    case ZYDIS_MNEMONIC_TZCNT: return exact(count_zeros<false, false>);
    case ZYDIS_MNEMONIC_LZCNT: return exact(count_zeros<true, false>);
    case ZYDIS_MNEMONIC_POPCNT: return exact(count_ones);
    case ZYDIS_MNEMONIC_BLSI: return exact(lowest_bit, kInputA & ~kInputB);
    case ZYDIS_MNEMONIC_BLSR: return exact(lowest_bit, kInputA & kInputB);
    case ZYDIS_MNEMONIC_BLSMSK: return exact(lowest_bit, kInputA ^ kInputB);
    case ZYDIS_MNEMONIC_BZHI: return exact(select, 1);
    case ZYDIS_MNEMONIC_BEXTR: return exact(select, 2);
    case ZYDIS_MNEMONIC_PDEP:
    case ZYDIS_MNEMONIC_PEXT: return exact(select, 8);
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTS:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTC: return exact(test_bit);
    case ZYDIS_MNEMONIC_CMPXCHG: return exact(compare_and_exchange);
    case ZYDIS_MNEMONIC_CMPXCHG8B:
    case ZYDIS_MNEMONIC_CMPXCHG16B: return exact(compare_and_exchange_pair);
    case ZYDIS_MNEMONIC_LAHF: return exact(flags_to_ah);
    case ZYDIS_MNEMONIC_SAHF: return exact(ah_to_flags);
    case ZYDIS_MNEMONIC_LEAVE: return exact(leave);
    case ZYDIS_MNEMONIC_ENTER: return exact(enter);
    case ZYDIS_MNEMONIC_JMP:
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_RET: return exact(transfer);
    default: break;
  }
  switch (category) {
    case ZYDIS_CATEGORY_SETCC: return exact(set_on_condition);
    case ZYDIS_CATEGORY_CMOV: return exact(move_on_condition);
    case ZYDIS_CATEGORY_PUSH: return exact(push);
    case ZYDIS_CATEGORY_POP: return exact(pop);
    case ZYDIS_CATEGORY_COND_BR: return exact(branch);
    default: return {};
  }
}

}  // namespace mylna::memcheck
