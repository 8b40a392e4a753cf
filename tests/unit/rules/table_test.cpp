#include "tools/memcheck/rules/table.h"

#include <gtest/gtest.h>

#include <set>

namespace mylna::memcheck {
namespace {

const Rule& rule_of(const std::vector<std::uint8_t>& code) {
  x86::Instruction instruction;
  EXPECT_TRUE(x86::decode(code, 0, instruction));
  return rule_for(instruction);
}

TEST(RuleTable, NoMnemonicStandsInTwoRows) {
  std::set<ZydisMnemonic> seen;
  for (const RuleRows family : rule_families()) {
    for (const RuleRow& row : family) {
      for (const ZydisMnemonic mnemonic : row.mnemonics)
        EXPECT_TRUE(seen.insert(mnemonic).second) << ZydisMnemonicGetString(mnemonic);
    }
  }
  EXPECT_GT(seen.size(), 1000U);
}

TEST(RuleTable, TellsTheStringInstructionFromTheVectorOneOfItsName) {
  const Rule& movsb = rule_of({0xA4});
  EXPECT_EQ(&rule_of({0xA5}), &movsb);                             // movsd
  EXPECT_EQ(&rule_of({0xA7}), &movsb);                             // cmpsd
  EXPECT_TRUE(rule_of({0xF2, 0x0F, 0x10, 0xC1}).replays);          // movsd xmm0, xmm1
  EXPECT_EQ(rule_of({0xF2, 0x0F, 0xC2, 0xC1, 0x00}).element, 8U);  // cmpsd xmm0, xmm1, 0
}

TEST(RuleTable, AMnemonicWithoutARowHasTheDefault) {
  EXPECT_EQ(rule_of({0xF7, 0xF1}).apply, apply_default);  // div ecx
}

}  // namespace
}  // namespace mylna::memcheck
