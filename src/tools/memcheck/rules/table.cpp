#include "tools/memcheck/rules/table.h"

#include <array>

namespace mylna::memcheck {

std::vector<RuleRows> rule_families() {
  return {integer_rules(),       bit_field_rules(),
          control_rules(),       bulk_rules(),
          state_image_rules(),   x87_rules(),
          movement_rules(),      exact_lane_rules(),
          cross_lane_rules(),    approximate_lane_rules(),
          string_compare_rules()};
}

const Rule& rule_for(const x86::Instruction& instruction) {
  static constexpr Rule kDefault{apply_default};
  static const auto by_mnemonic = [] {
    std::array<const Rule*, ZYDIS_MNEMONIC_MAX_VALUE + 1> rules;
    rules.fill(&kDefault);
    for (const RuleRows family : rule_families()) {
      for (const RuleRow& row : family) {
        for (const ZydisMnemonic mnemonic : row.mnemonics) rules[mnemonic] = &row.rule;
      }
    }
    return rules;
  }();
  // movsd and cmpsd name a string and a vector instruction each. Their rows are the vector ones'.
  return *by_mnemonic[instruction.is_string() ? ZYDIS_MNEMONIC_MOVSB : instruction.mnemonic];
}

}  // namespace mylna::memcheck
