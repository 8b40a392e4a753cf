// The rules for AVX-512's masks and indices, which the fuzzer reaches only on a processor that has them.

#include "tools/memcheck/rules/selectors.h"

#include <gtest/gtest.h>

#include <vector>

namespace mylna::memcheck {
namespace {

x86::Instruction decoded(const std::vector<std::uint8_t>& code) {
  x86::Instruction instruction;
  EXPECT_TRUE(x86::decode(code, 0, instruction));
  EXPECT_EQ(instruction.length, code.size());
  return instruction;
}

// One bit for each undefined byte.
std::uint64_t summary(const guest::VectorBytes& bytes) {
  std::uint64_t bits = 0;
  for (int byte = 0; byte < 64; ++byte) bits |= all_if(bytes[byte] != 0) & 1ULL << byte;
  return bits;
}

std::uint64_t by_mask(const std::vector<std::uint8_t>& code, Shadowed mask) {
  return summary(blurred_by_write_mask(decoded(code), mask));
}

// The bits of the control's first eight bytes that can make something undefined, where its value is 0.
std::uint64_t bits_that_steer(const std::vector<std::uint8_t>& code) {
  const x86::Instruction instruction = decoded(code);
  std::uint64_t bits = 0;
  for (int bit = 0; bit < 64; ++bit) {
    guest::VectorBytes undefined{};
    undefined[bit / 8] = 1U << bit % 8;
    bits |= all_if(summary(blurred_by_control(instruction, rule_for(instruction), {}, undefined)) != 0) &
            1ULL << bit;
  }
  return bits;
}

TEST(Selectors, EachMaskBitConcernsOneElement) {
  // vblendmps zmm0{k1}, zmm1, zmm2
  EXPECT_EQ(by_mask({0x62, 0xF2, 0x75, 0x49, 0x65, 0xC2}, {0, 2}), 0xF0);
  // vpblendmb zmm0{k1}, zmm1, zmm2
  EXPECT_EQ(by_mask({0x62, 0xF2, 0x75, 0x49, 0x66, 0xC2}, {0, 2}), 0x2);
  // vpblendmw zmm0{k1}, zmm1, zmm2
  EXPECT_EQ(by_mask({0x62, 0xF2, 0xF5, 0x49, 0x66, 0xC2}, {0, 2}), 0xC);
  // vbroadcastsd zmm0{k1}, xmm1
  EXPECT_EQ(by_mask({0x62, 0xF2, 0xFD, 0x49, 0x19, 0xC1}, {0, 2}), 0xFF00);
  // vpbroadcastb zmm0{k1}, eax
  EXPECT_EQ(by_mask({0x62, 0xF2, 0x7D, 0x49, 0x7A, 0xC0}, {0, 2}), 0x2);
  // vpmovzxbw zmm0{k1}, ymm1
  EXPECT_EQ(by_mask({0x62, 0xF2, 0x7D, 0x49, 0x30, 0xC1}, {0, 2}), 0xC);
  // vpmovqb xmm0{k1}, zmm1
  EXPECT_EQ(by_mask({0x62, 0xF2, 0x7E, 0x49, 0x32, 0xC8}, {0, 2}), 0x2);
  // vpalignr zmm0{k1}, zmm1, zmm2, 1
  EXPECT_EQ(by_mask({0x62, 0xF3, 0x75, 0x49, 0x0F, 0xC2, 0x01}, {0, 2}), 0x2);
  // vinserti32x4 zmm0{k1}, zmm1, xmm2, 1
  EXPECT_EQ(by_mask({0x62, 0xF3, 0x75, 0x49, 0x38, 0xC2, 0x01}, {0, 2}), 0xF0);
  // vextractf64x4 ymm0{k1}, zmm1, 1
  EXPECT_EQ(by_mask({0x62, 0xF3, 0xFD, 0x49, 0x1B, 0xC8, 0x01}, {0, 2}), 0xFF00);
  // vshufi64x2 zmm0{k1}, zmm1, zmm2, 1
  EXPECT_EQ(by_mask({0x62, 0xF3, 0xF5, 0x49, 0x43, 0xC2, 0x01}, {0, 2}), 0xFF00);
  // vpunpcklbw zmm0{k1}, zmm1, zmm2
  EXPECT_EQ(by_mask({0x62, 0xF1, 0x75, 0x49, 0x60, 0xC2}, {0, 2}), 0x2);
  // vpunpckldq zmm0{k1}, zmm1, zmm2
  EXPECT_EQ(by_mask({0x62, 0xF1, 0x75, 0x49, 0x62, 0xC2}, {0, 2}), 0xF0);
  // vpsllw zmm0{k1}, zmm1, 1
  EXPECT_EQ(by_mask({0x62, 0xF1, 0x7D, 0x49, 0x71, 0xF1, 0x01}, {0, 2}), 0xC);
}

TEST(Selectors, MaskBitsWithoutAnElementAreIgnored) {
  // vblendmpd xmm0{k1}, xmm1, xmm2
  EXPECT_EQ(by_mask({0x62, 0xF2, 0xF5, 0x09, 0x65, 0xC2}, {0, ~3ULL}), 0);
  // vmovss xmm0{k1}, xmm1, xmm2
  EXPECT_EQ(by_mask({0x62, 0xF1, 0x76, 0x09, 0x10, 0xC2}, {0, ~0ULL}), 0xF);
  // vpmovqw xmm0{k1}, xmm1
  EXPECT_EQ(by_mask({0x62, 0xF2, 0x7E, 0x09, 0x34, 0xC8}, {0, ~0ULL}), 0xF);
}

TEST(Selectors, AnUndefinedMaskBitMovesTheLaterElements) {
  // vpcompressd zmm0{k1}, zmm1
  EXPECT_EQ(by_mask({0x62, 0xF2, 0x7D, 0x49, 0x8B, 0xC8}, {0b10001, 0b100}), 0xFF0);
  // vpexpandd zmm0{k1}, zmm1
  EXPECT_EQ(by_mask({0x62, 0xF2, 0x7D, 0x49, 0x89, 0xC1}, {0b10001, 0b100}), 0xF0F00);
}

TEST(Selectors, OnlyTheBitsThatAnInstructionReadsSteerIt) {
  // vpermb zmm0, zmm1, zmm2
  EXPECT_EQ(bits_that_steer({0x62, 0xF2, 0x75, 0x48, 0x8D, 0xC2}), 0x3F3F3F3F3F3F3F3F);
  // vpermw xmm0, xmm1, xmm2
  EXPECT_EQ(bits_that_steer({0x62, 0xF2, 0xF5, 0x08, 0x8D, 0xC2}), 0x0007000700070007);
  // vpermpd zmm0, zmm1, zmm2
  EXPECT_EQ(bits_that_steer({0x62, 0xF2, 0xF5, 0x48, 0x16, 0xC2}), 7);
  // vpermi2d zmm0, zmm1, zmm2
  EXPECT_EQ(bits_that_steer({0x62, 0xF2, 0x75, 0x48, 0x76, 0xC2}), 0x1F0000001F);
  // vpermt2b zmm0, zmm1, zmm2
  EXPECT_EQ(bits_that_steer({0x62, 0xF2, 0x75, 0x48, 0x7D, 0xC2}), 0x7F7F7F7F7F7F7F7F);
  // vpermt2pd xmm0, xmm1, xmm2
  EXPECT_EQ(bits_that_steer({0x62, 0xF2, 0xF5, 0x08, 0x7F, 0xC2}), 3);
  // vpermilpd zmm0, zmm1, zmm2
  EXPECT_EQ(bits_that_steer({0x62, 0xF2, 0xF5, 0x48, 0x0D, 0xC2}), 2);
  // vpshufb zmm0, zmm1, zmm2
  EXPECT_EQ(bits_that_steer({0x62, 0xF2, 0x75, 0x48, 0x00, 0xC2}), 0x8F8F8F8F8F8F8F8F);
  // vprolvd zmm0, zmm1, zmm2
  EXPECT_EQ(bits_that_steer({0x62, 0xF2, 0x75, 0x48, 0x15, 0xC2}), 0x1F0000001F);
  // vpshldvw zmm0, zmm1, zmm2
  EXPECT_EQ(bits_that_steer({0x62, 0xF2, 0xF5, 0x48, 0x70, 0xC2}), 0x000F000F000F000F);
  // vpmultishiftqb zmm0, zmm1, zmm2
  EXPECT_EQ(bits_that_steer({0x62, 0xF2, 0xF5, 0x48, 0x83, 0xC2}), 0x3F3F3F3F3F3F3F3F);
}

}  // namespace
}  // namespace mylna::memcheck
