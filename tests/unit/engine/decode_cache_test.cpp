#include "x86/decode_cache.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <random>
#include <thread>
#include <tuple>
#include <vector>

namespace mylna::x86 {
namespace {

auto facts_of(const Instruction& each) {
  std::vector<std::tuple<std::int64_t, int, Operand::Kind, int, int, bool, bool>> operands;
  for (const Operand& operand : each.operands()) {
    operands.emplace_back(operand.value, operand.size, operand.kind, operand.reg.index, operand.index.index,
                          operand.written, operand.rip_relative);
  }
  const std::size_t kept = std::min<std::size_t>(each.length, each.bytes.size());
  return std::tuple(each.pc, each.mnemonic, each.flow, each.length, each.flags_read, each.flags_written,
                    operands, std::vector(each.bytes.begin(), each.bytes.begin() + kept));
}

// Each instruction comes again with other bytes from some place on, which are its constants as often as not.
TEST(DecodeCache, AgreesWithTheDecoder) {
  constexpr std::array<std::uint8_t, 8> kLeads{0x48, 0x0F, 0x66, 0x41, 0xF3, 0x64, 0x67, 0xC1};
  std::mt19937 random(1);
  std::unique_ptr<DecodeCache> cache;
  for (int round = 0; round < 60000; ++round) {
    if (round % 10000 == 0) cache = std::make_unique<DecodeCache>();
    std::array<std::uint8_t, 32> code{};
    std::generate(code.begin(), code.end(), std::ref(random));
    std::generate_n(code.begin(), random() % 3, [&] { return kLeads[random() % kLeads.size()]; });
    for (int variant = 0; variant < 4; ++variant) {
      const Address pc = random();
      Instruction expected;
      Instruction actual;
      ASSERT_TRUE(decode(code, pc, expected));
      ASSERT_TRUE(cache->decode(code, pc, actual));
      ASSERT_EQ(facts_of(actual), facts_of(expected))
          << disassemble(std::span(code).first(expected.length), pc);
      std::generate(code.begin() + 1 + random() % expected.length, code.end(),
                    [&] { return random() % 4 == 0 ? 0 : random(); });
    }
  }
}

TEST(DecodeCache, StillFindsAClientRequestAfterItsFirstInstruction) {
  std::array<std::uint8_t, 32> code{0x48, 0xC1, 0xC7, 0x03, 0x48, 0xC1, 0xC7, 0x0D, 0x48,
                                    0xC1, 0xC7, 0x3D, 0x48, 0xC1, 0xC7, 0x33, 0x48, 0x87};
  const auto cache = std::make_unique<DecodeCache>();
  Instruction instruction;
  ASSERT_TRUE(cache->decode(code, 0, instruction));
  EXPECT_EQ(instruction.flow, Flow::kNext);
  code[18] = 0xDB;
  ASSERT_TRUE(cache->decode(code, 0, instruction));
  EXPECT_EQ(instruction.flow, Flow::kClientRequest);
}

// As when a JIT compiler turns a no-op into a jump while another thread is about to run it.
TEST(DecodeCache, DescribesTheBytesThatItKeepsWhileTheCodeChanges) {
  constexpr std::uint64_t kNop = 0x441F0F, kJump = 0x10E9;
  alignas(std::uint64_t) std::array<std::uint8_t, 32> code{0x0F, 0x1F, 0x44};
  const std::jthread patcher([&code](const std::stop_token& token) {
    auto* word = reinterpret_cast<volatile std::uint64_t*>(code.data());
    while (!token.stop_requested()) *word = *word == kNop ? kJump : kNop;
  });
  const auto cache = std::make_unique<DecodeCache>();
  for (int round = 0; round < 1000000; ++round) {
    Instruction instruction;
    ASSERT_TRUE(cache->decode(code, 0, instruction));
    ASSERT_EQ(instruction.flow == Flow::kJump, instruction.bytes[0] == 0xE9);
  }
}

}  // namespace
}  // namespace mylna::x86
