// Definedness through the x87 stack. A number is defined or not as a whole; only copies of all 80 bits are
// exact.

#include "tools/memcheck/rules/step.h"
#include "tools/memcheck/rules/table.h"

namespace mylna::memcheck {
namespace {

Operand stack_register(int index) {
  return {.size = 10,
          .kind = Operand::Kind::kRegister,
          .reg = {x86::RegisterClass::kX87, static_cast<std::uint8_t>(index & 7)},
          .width = 10};
}

// The rule's detail is the number of pops. An empty register is defined, so that the x87 state becomes clean
// again.
void pop_registers(Step& step) {
  for (int index = 0; index < step.plan.rule->detail; ++index) step.set_bytes(stack_register(index), {});
}

bool any_input_undefined(Step& step) {
  bool undefined = false;
  for (const Operand& operand : step.instruction.operands())
    undefined |= operand.read && step.any_undefined(operand);
  return undefined;
}

VectorBytes converted(Step& step, const Operand& from, const Operand& to) {
  const bool is_copy = from.size == 10 && to.size == 10 && step.instruction.mnemonic != ZYDIS_MNEMONIC_FBLD &&
                       step.instruction.mnemonic != ZYDIS_MNEMONIC_FBSTP;
  return is_copy ? step.undefined_bytes(from) : all_bytes_if(step.any_undefined(from));
}

void set_conditions(Step& step, bool undefined) {
  const Operand top = stack_register(0);
  const VectorBytes kept = step.undefined_bytes(top);
  step.set_bytes(top, kept);
  step.registers.x87_conditions = undefined;
  undefined ? step.note_written(kX87Slot, true) : step.set_bytes(top, kept);
}

void load_number(Step& step) {
  if (step.registers.x87_emptied) step.registers.set_dirty(kX87Slot, false);
  const bool is_constant = step.instruction.operand_count == 0 || step.operand(0).hidden;
  step.set_bytes(stack_register(-1),
                 is_constant ? VectorBytes{} : converted(step, step.operand(0), stack_register(0)));
}

void store_number(Step& step) {
  step.set_bytes(step.operand(0), converted(step, stack_register(0), step.operand(0)));
  pop_registers(step);
}

void exchange_numbers(Step& step) {
  const Operand other = step.operand(0).hidden ? step.operand(1) : step.operand(0);
  const VectorBytes top = step.undefined_bytes(stack_register(0));
  step.set_bytes(stack_register(0), step.undefined_bytes(other));
  step.set_bytes(other, top);
}

// C2 says whether the argument was in range; the other conditions stay.
void note_range_test(Step& step, bool undefined) {
  const ZydisMnemonic name = step.instruction.mnemonic;
  if (undefined && (name == ZYDIS_MNEMONIC_FSIN || name == ZYDIS_MNEMONIC_FCOS ||
                    name == ZYDIS_MNEMONIC_FSINCOS || name == ZYDIS_MNEMONIC_FPTAN))
    set_conditions(step, true);
}

void compute(Step& step) {
  const bool undefined =
      any_input_undefined(step) || (step.flags().undefined & step.instruction.flags_read) != 0;
  for (const Operand& operand : step.instruction.operands()) {
    if (operand.written) step.set_bytes(operand, all_bytes_if(undefined));
  }
  if (step.instruction.mnemonic == ZYDIS_MNEMONIC_FPREM || step.instruction.mnemonic == ZYDIS_MNEMONIC_FPREM1)
    set_conditions(step, undefined);
  note_range_test(step, undefined);
  pop_registers(step);
}

void move_number_on_condition(Step& step) {
  const bool undefined = (step.flags().undefined & step.instruction.flags_read) != 0;
  constexpr std::array kConditions{x86::Condition::kBelow, x86::Condition::kEqual,
                                   x86::Condition::kBelowOrEqual, x86::Condition::kParity};
  const auto& code = step.instruction.bytes;
  const int modrm = step.instruction.modrm_offset;
  const bool moves = x86::condition_holds(kConditions[code[modrm] >> 3 & 3], step.thread.regs.rflags) !=
                     ((code[modrm - 1] & 1) != 0);
  step.set_bytes(step.operand(0),
                 undefined ? all_bytes_if(true) : step.undefined_bytes(step.operand(moves ? 1 : 0)));
}

void compute_two_results(Step& step) {
  const VectorBytes undefined = all_bytes_if(step.any_undefined(stack_register(0)));
  step.set_bytes(stack_register(0), undefined);
  step.set_bytes(stack_register(-1), undefined);
  note_range_test(step, undefined[0] != 0);
}

void compute_into_second(Step& step) {
  step.set_bytes(stack_register(1), all_bytes_if(step.any_undefined(stack_register(0)) ||
                                                 step.any_undefined(stack_register(1))));
  pop_registers(step);
}

void compare_numbers(Step& step) {
  const bool undefined = any_input_undefined(step);
  step.instruction.flags_written != 0
      ? step.set_flags(all_if(undefined) & (x86::kZero | x86::kParity | x86::kCarry))
      : set_conditions(step, undefined);
  pop_registers(step);
}

void store_status(Step& step) {
  constexpr std::uint64_t kConditionBits = 0x4700;
  const bool undefined = step.registers.is_dirty(kX87Slot) && step.registers.x87_conditions;
  if (undefined) step.note_read(kX87Slot);
  step.set(0, all_if(undefined) & kConditionBits);
}

void free_register(Step& step) {
  step.set_bytes(step.operand(0), {});
  pop_registers(step);
}

// MMX code can still read the registers' bits. They are dropped only when the x87 takes the registers over.
void empty_registers(Step& step) {
  if (step.instruction.mnemonic == ZYDIS_MNEMONIC_FNINIT) set_conditions(step, false);
  step.registers.x87_emptied = true;
}

}  // namespace

RuleRows x87_rules() {
  static constexpr RuleRow kRows[] = {
      {per_element(load_number),
       MYLNA_X86(FBLD, FILD, FLD, FLD1, FLDL2E, FLDL2T, FLDLG2, FLDLN2, FLDPI, FLDZ)},
      {per_element(store_number), MYLNA_X86(FIST, FST)},
      {per_element(store_number).with(1), MYLNA_X86(FBSTP, FISTP, FISTTP, FSTP, FSTPNCE)},
      {per_element(exchange_numbers), MYLNA_X86(FXCH)},
      {per_element(compute),
       MYLNA_X86(F2XM1, FABS, FADD, FCHS, FCOS, FDIV, FDIVR, FIADD, FIDIV, FIDIVR, FIMUL, FISUB, FISUBR, FMUL,
                 FPREM, FPREM1, FRNDINT, FSCALE, FSIN, FSQRT, FSUB, FSUBR)},
      {per_element(compute).with(1), MYLNA_X86(FADDP, FDIVP, FDIVRP, FMULP, FSUBP, FSUBRP)},
      {per_element(move_number_on_condition),
       MYLNA_X86(FCMOVB, FCMOVBE, FCMOVE, FCMOVNB, FCMOVNBE, FCMOVNE, FCMOVNU, FCMOVU)},
      {per_element(compute_two_results), MYLNA_X86(FPTAN, FSINCOS, FXTRACT)},
      {per_element(compute_into_second).with(1), MYLNA_X86(FPATAN, FYL2X, FYL2XP1)},
      {per_element(compare_numbers), MYLNA_X86(FCOM, FCOMI, FICOM, FTST, FUCOM, FUCOMI, FXAM)},
      {per_element(compare_numbers).with(1), MYLNA_X86(FCOMIP, FCOMP, FICOMP, FUCOMIP, FUCOMP)},
      {per_element(compare_numbers).with(2), MYLNA_X86(FCOMPP, FUCOMPP)},
      {per_element(store_status), MYLNA_X86(FNSTSW)},
      {per_element(free_register), MYLNA_X86(FFREE)},
      {per_element(free_register).with(1), MYLNA_X86(FFREEP)},
      {per_element(empty_registers), MYLNA_X86(EMMS, FNINIT)},
      {per_element(apply_default), MYLNA_X86(FDECSTP, FDISI8087_NOP, FENI8087_NOP, FINCSTP, FLDCW, FLDENV,
                                             FNCLEX, FNOP, FNSTCW, FNSTENV, FSETPM287_NOP, FWAIT)},
  };
  return kRows;
}

}  // namespace mylna::memcheck
