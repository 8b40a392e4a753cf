#pragma once

#include <array>
#include <span>

#include "base/arena.h"
#include "x86/instruction.h"

namespace mylna::x86 {

// decode(), several times faster: a program has millions of instructions, but only a few thousand forms
// once their constants are left out. Not thread-safe.
class DecodeCache {
 public:
  bool decode(std::span<const std::uint8_t> source, Address pc, Instruction& instruction);

 private:
  static constexpr int kTableBits = 14;
  static constexpr std::size_t kMaxForms = 12000;

  // All instructions that begin with the same `head_length` bytes. No head is the start of another.
  struct Form {
    std::uint64_t head;
    std::uint8_t head_length;
    std::uint8_t size;  // of the part of `example` that exists
    Constants constants;
    Instruction example;
  };

  const Form* find(std::uint64_t first_bytes);
  void learn(const Instruction& instruction, const Constants& constants);
  std::uint32_t& slot_of(std::uint64_t head, int head_length);

  Arena forms_{kMaxForms * sizeof(Form)};
  std::size_t form_count_ = 0;
  std::array<std::uint32_t, 1 << kTableBits> table_{};  // offsets in `forms_`
  // By the first two bytes: a bit for each length that a head has had.
  std::array<std::uint8_t, 1 << 16> head_lengths_{};
};

}  // namespace mylna::x86
