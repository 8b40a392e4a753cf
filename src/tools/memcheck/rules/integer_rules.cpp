// Definedness through moves, arithmetic and logic in the general registers and the flags.

#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/rules/step.h"
#include "tools/memcheck/rules/table.h"

namespace mylna::memcheck {
namespace {

using x86::Condition;
using enum x86::Flag;
using Wide = __int128;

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
  if (kSubtracts && !kCarries && kWrites && bounds::is_dangling(step.origin()) &&
      bounds::note_dangling_difference(a, b, step.origin())) {
    step.set_flags(0);
    return step.set(0, 0);
  }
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

// The flags say whether the product fits the size of a factor. The rule's detail says that they are signed.
void multiply(Step& step) {
  const int count = step.instruction.operand_count;
  const int size = step.size();
  const bool is_signed = step.plan.rule->detail != 0;
  const bool is_mulx = step.instruction.mnemonic == ZYDIS_MNEMONIC_MULX;
  const bool widens = !is_mulx && step.operand(count - 1).hidden;
  const Shadowed a = widens ? step.get_gpr(x86::kRax, size) : source(step, count - 2);
  const Shadowed b = source(step, widens ? 0 : count - 1);
  const DoubleWord undefined = undefined_in_product(a, b, size, is_signed);
  const auto low = static_cast<std::uint64_t>(undefined);
  const auto high = static_cast<std::uint64_t>(undefined >> 8 * size);
  if (is_mulx) {
    step.set(1, low);
    return step.set(0, high);
  }
  step.set_flags(flag_if(undefined >> (8 * size - (is_signed ? 1 : 0)) != 0, kCarry | kOverflow) |
                 flag_if(undefined != 0, kSign | kZero | kParity | kAdjust));
  if (!widens) return step.set(0, low);
  step.set_gpr(x86::kRax, low, std::max(size, 2));
  if (size > 1) step.set_gpr(x86::kRdx, high, size);
}

// adcx and adox: the one flag that they read is their carry.
void add_with_flag(Step& step) {
  const Shadowed flag = step.flags().masked(step.instruction.flags_read);
  const Shadowed carry{flag.value != 0 ? 1U : 0U, flag.undefined != 0 ? 1U : 0U};
  const Shadowed a = source(step, 0);
  const Shadowed b = source(step, 1);
  step.set_flags(
      all_if(overflow_undefined(Wide{a.min()} + b.min() + carry.min(), Wide{a.max()} + b.max() + carry.max(),
                                0, size_mask(step.size()))));
  step.set(0, add(a, b, carry).undefined);
}

// The sum has 32 bits, whatever the size of its register.
void update_checksum(Step& step) {
  step.set(0, all_if(((step.get(0).undefined & UINT32_MAX) | step.get(1).undefined) != 0) & UINT32_MAX);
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

// Another thread may have defined bits of the word since `expected` was loaded, and left their values as they
// were. The exchange then succeeds, and what was computed from `expected` must not undefine them again.
std::uint64_t undefined_after_exchange(const Step& step, std::uint64_t expected, std::uint64_t old,
                                       std::uint64_t wanted) {
  return step.instruction.locked ? wanted & ~(expected & ~old) : wanted;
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
  if (expected.value == old.value)
    step.set(0, undefined_after_exchange(step, expected.undefined, old.undefined, wanted.undefined) | spread);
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
  const auto exchange_half = [&](int lane, x86::Gpr expected, x86::Gpr replacement) {
    set_lane(wanted, lane, half,
             undefined_after_exchange(step, step.get_gpr(expected, half).undefined, lane_of(old, lane, half),
                                      step.get_gpr(replacement, half).undefined));
  };
  exchange_half(0, x86::kRax, x86::kRbx);
  exchange_half(1, x86::kRdx, x86::kRcx);
  step.set_bytes(step.operand(0), wanted);
}

void flags_to_ah(Step& step) {
  step.set_gpr(x86::kRax, (step.registers.of(x86::kRax) & 0xFF) | (step.flags().undefined & 0xFF) << 8, 2);
}
void ah_to_flags(Step& step) { step.set_flags(step.get_gpr(x86::kRax, 2).undefined >> 8); }

}  // namespace

RuleRows integer_rules() {
  static constexpr RuleRow kRows[] = {
      {exact_rule(add_or_subtract<false, false>), MYLNA_X86(ADD)},
      {exact_rule(add_or_subtract<false, true>), MYLNA_X86(ADC)},
      {exact_rule(add_or_subtract<true, false, false>), MYLNA_X86(CMP)},
      {exact_rule(add_or_subtract<true, false>), MYLNA_X86(SUB)},
      {exact_rule(add_or_subtract<true, true>), MYLNA_X86(SBB)},
      {exact_rule(step_by_one<false>), MYLNA_X86(INC)},
      {exact_rule(step_by_one<true>), MYLNA_X86(DEC)},
      {exact_rule(negate), MYLNA_X86(NEG)},
      {exact_rule(exchange_and_add), MYLNA_X86(XADD)},
      {exact_rule(logic).with(~kInputA & kInputB), MYLNA_X86(ANDN)},
      {exact_rule(logic).with(kInputA ^ kInputB), MYLNA_X86(XOR)},
      {exact_rule(logic).with(kInputA & kInputB), MYLNA_X86(AND, TEST)},
      {exact_rule(logic).with(kInputA | kInputB), MYLNA_X86(OR)},
      {exact_rule(copy_operand), MYLNA_X86(MOV, MOVDIRI, MOVNTI, MOVZX)},
      {exact_rule(keep_operand), MYLNA_X86(NOT)},
      {exact_rule(extend_sign), MYLNA_X86(CBW, CDQE, CWDE, MOVSX, MOVSXD)},
      {exact_rule(spread_sign), MYLNA_X86(CDQ, CQO, CWD)},
      {exact_rule(look_up_byte), MYLNA_X86(XLAT)},
      {exact_rule(swap_bytes), MYLNA_X86(BSWAP, MOVBE)},
      {exact_rule(exchange), MYLNA_X86(XCHG)},
      {exact_rule(load_address), MYLNA_X86(LEA)},
      {per_element(multiply), MYLNA_X86(MUL, MULX)},
      {per_element(multiply).with(1), MYLNA_X86(IMUL)},
      {exact_rule(add_with_flag), MYLNA_X86(ADCX, ADOX)},
      {per_element(update_checksum), MYLNA_X86(CRC32)},
      {exact_rule(set_on_condition), MYLNA_X86(SETB, SETBE, SETL, SETLE, SETNB, SETNBE, SETNL, SETNLE, SETNO,
                                               SETNP, SETNS, SETNZ, SETO, SETP, SETS, SETZ)},
      {exact_rule(move_on_condition),
       MYLNA_X86(CMOVB, CMOVBE, CMOVL, CMOVLE, CMOVNB, CMOVNBE, CMOVNL, CMOVNLE, CMOVNO, CMOVNP, CMOVNS,
                 CMOVNZ, CMOVO, CMOVP, CMOVS, CMOVZ)},
      {exact_rule(compare_and_exchange), MYLNA_X86(CMPXCHG)},
      {exact_rule(compare_and_exchange_pair), MYLNA_X86(CMPXCHG16B, CMPXCHG8B)},
      {exact_rule(flags_to_ah), MYLNA_X86(LAHF)},
      {exact_rule(ah_to_flags), MYLNA_X86(SAHF)},
  };
  return kRows;
}

}  // namespace mylna::memcheck
