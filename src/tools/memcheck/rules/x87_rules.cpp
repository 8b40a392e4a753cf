// Definedness through the x87 stack. A number is defined or not as a whole; only copies of all 80 bits are
// exact.

#include "tools/memcheck/rules/step.h"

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

Rule x87_rule(std::string_view name) {
  const auto is_any = [name](std::initializer_list<std::string_view> names) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  const std::uint8_t pops = name.ends_with("pp")                              ? 2
                            : name.ends_with('p') || name.starts_with("fstp") ? 1
                                                                              : 0;
  const auto rule = [](void (*apply)(Step&), std::uint8_t popped = 0) {
    return Rule{apply, Rule::Precision::kLanes, 0, popped};
  };
  if (is_any({"fnop", "fincstp", "fdecstp", "fldcw", "fnstcw", "fldenv", "fnstenv", "fnclex", "fwait"}) ||
      name.ends_with("_nop"))
    return rule(apply_default);
  if (is_any({"fninit", "emms", "femms"})) return rule(empty_registers);
  if (name == "fnstsw") return rule(store_status);
  if (name == "fxch") return rule(exchange_numbers);
  if (name.starts_with("ffree")) return rule(free_register, pops);
  if (name.starts_with("fcmov")) return rule(move_number_on_condition);
  if (name.starts_with("fld") || is_any({"fild", "fbld"})) return rule(load_number);
  if (name.starts_with("fst") || name.starts_with("fist") || name == "fbstp") return rule(store_number, pops);
  if (name.find("com") != std::string_view::npos || is_any({"ftst", "fxam"}))
    return rule(compare_numbers, pops);
  if (is_any({"fxtract", "fsincos", "fptan"})) return rule(compute_two_results);
  if (is_any({"fpatan", "fyl2x", "fyl2xp1"})) return rule(compute_into_second, 1);
  return rule(compute, pops);
}

}  // namespace mylna::memcheck
