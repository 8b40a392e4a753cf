#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "tools/memcheck/rules/plan.h"

// Which rule each mnemonic has. One that stands in no row has the default rule, and none may stand in two.
namespace mylna::memcheck {

struct RuleRow {
  Rule rule;
  std::initializer_list<ZydisMnemonic> mnemonics;
};
using RuleRows = std::span<const RuleRow>;

// `element` is in bytes, for the rules that ask.
constexpr Rule exact_rule(void (*apply)(Step&), std::uint8_t element = 0) {
  return {apply, Rule::Precision::kExact, element};
}
constexpr Rule per_element(void (*apply)(Step&), std::uint8_t element = 0) {
  return {apply, Rule::Precision::kLanes, element};
}

// Each family has its rules and its rows in a file of its own.
RuleRows integer_rules();
RuleRows bit_field_rules();
RuleRows control_rules();
RuleRows bulk_rules();
RuleRows state_image_rules();
RuleRows x87_rules();
RuleRows movement_rules();
RuleRows exact_lane_rules();
RuleRows cross_lane_rules();
RuleRows approximate_lane_rules();
RuleRows string_compare_rules();

std::vector<RuleRows> rule_families();

}  // namespace mylna::memcheck

// MYLNA_X86(ADD, SUB) is {ZYDIS_MNEMONIC_ADD, ZYDIS_MNEMONIC_SUB}. Each scan spells out one more name, so a
// row of more than 128 does not compile.
#define MYLNA_X86(...) \
  { MYLNA_SCAN_128_TIMES(MYLNA_SPELL_FIRST(__VA_ARGS__)) }
#define MYLNA_SPELL_FIRST(name, ...) \
  ZYDIS_MNEMONIC_##name __VA_OPT__(, MYLNA_SPELL_REST MYLNA_NO_ARGUMENTS(__VA_ARGS__))
#define MYLNA_SPELL_REST() MYLNA_SPELL_FIRST
#define MYLNA_NO_ARGUMENTS ()
#define MYLNA_SCAN_128_TIMES(...) MYLNA_SCAN_32(MYLNA_SCAN_32(MYLNA_SCAN_32(MYLNA_SCAN_32(__VA_ARGS__))))
#define MYLNA_SCAN_32(...) MYLNA_SCAN_8(MYLNA_SCAN_8(MYLNA_SCAN_8(MYLNA_SCAN_8(__VA_ARGS__))))
#define MYLNA_SCAN_8(...) MYLNA_SCAN_2(MYLNA_SCAN_2(MYLNA_SCAN_2(MYLNA_SCAN_2(__VA_ARGS__))))
#define MYLNA_SCAN_2(...) MYLNA_SCAN(MYLNA_SCAN(__VA_ARGS__))
#define MYLNA_SCAN(...) __VA_ARGS__
