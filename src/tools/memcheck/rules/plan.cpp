#include "tools/memcheck/rules/plan.h"

#include <array>

#include "x86/accesses.h"

namespace mylna::memcheck {
namespace {

Rule choose_rule(const x86::Instruction& instruction) {
  const std::string_view name = ZydisMnemonicGetString(instruction.mnemonic);
  const bool is_x87 = name.starts_with('f') && instruction.uses_x87;
  for (const Rule& rule :
       {bulk_rule(instruction, name), state_image_rule(name),
        integer_rule(instruction.mnemonic, instruction.category), bit_field_rule(instruction.mnemonic),
        control_rule(instruction.mnemonic, instruction.category),
        is_x87 || name == "emms" ? x87_rule(name) : movement_rule(name), exact_lane_rule(name),
        string_compare_rule(name), cross_lane_rule(name), approximate_lane_rule(name)}) {
    if (rule.apply != nullptr) return rule;
  }
  return {apply_default};
}

}  // namespace

// Under the translator's lock.
const Rule& rule_for(const x86::Instruction& instruction) {
  // movsd and cmpsd name a string and a vector instruction each.
  static std::array<std::array<Rule, 2>, ZYDIS_MNEMONIC_MAX_VALUE + 1> rules;
  Rule& rule = rules[instruction.mnemonic][instruction.is_string() ? 1 : 0];
  if (rule.apply == nullptr) rule = choose_rule(instruction);
  return rule;
}

bool needs_helper(const x86::Instruction& instruction) {
  using Shape = x86::Access::Shape;
  const x86::Operand* memory = instruction.memory_operand();
  if (memory == nullptr) return instruction.mnemonic == ZYDIS_MNEMONIC_ENTER;
  const Shape shape = x86::shape_of(instruction, *memory);
  return (shape != Shape::kWhole && shape != Shape::kMasked) || instruction.is_string() ||
         (instruction.category == ZYDIS_CATEGORY_POP && memory->reg.is(x86::kRsp));
}

}  // namespace mylna::memcheck
