#include "tools/memcheck/rules/plan.h"

#include "x86/accesses.h"

namespace mylna::memcheck {

bool needs_helper(const x86::Instruction& instruction) {
  using Shape = x86::Access::Shape;
  const x86::Operand* memory = instruction.memory_operand();
  if (memory == nullptr) return instruction.mnemonic == ZYDIS_MNEMONIC_ENTER;
  const Shape shape = x86::shape_of(instruction, *memory);
  return (shape != Shape::kWhole && shape != Shape::kMasked) || instruction.is_string() ||
         (instruction.category == ZYDIS_CATEGORY_POP && memory->reg.is(x86::kRsp));
}

bool needs_replay(const x86::Instruction& instruction) {
  const Rule& rule = rule_for(instruction);
  return rule.replays || (instruction.mask != 0 && rule.precision != Rule::Precision::kDefault &&
                          instruction.operand[0].is_register() && !needs_helper(instruction));
}

}  // namespace mylna::memcheck
