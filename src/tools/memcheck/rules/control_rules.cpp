// Definedness through the instructions that use the stack or decide where the program goes on.

#include "tools/memcheck/errors.h"
#include "tools/memcheck/rules/step.h"
#include "tools/memcheck/rules/table.h"

namespace mylna::memcheck {
namespace {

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
  if (step.instruction.flags_read != 0) step.require_condition(x86::Condition::kEqual);
}

}  // namespace

RuleRows control_rules() {
  static constexpr RuleRow kRows[] = {
      {exact_rule(push), MYLNA_X86(PUSH, PUSHF, PUSHFQ)},
      {exact_rule(pop), MYLNA_X86(POP, POPF, POPFQ)},
      {exact_rule(leave), MYLNA_X86(LEAVE)},
      {exact_rule(enter), MYLNA_X86(ENTER)},
      {exact_rule(transfer), MYLNA_X86(CALL, JMP, RET)},
      {exact_rule(branch), MYLNA_X86(JB, JBE, JECXZ, JL, JLE, JNB, JNBE, JNL, JNLE, JNO, JNP, JNS, JNZ, JO,
                                     JP, JRCXZ, JS, JZ, LOOP, LOOPE, LOOPNE, XBEGIN, XEND)},
  };
  return kRows;
}

}  // namespace mylna::memcheck
