#pragma once

#include "x86/instruction.h"

namespace mylna::x86 {

// A general register or a place in memory, for the integer instructions that Emitter encodes by itself.
struct Place {
  static constexpr std::uint8_t kNone = 0xFF;

  std::int32_t offset = 0;
  std::uint8_t base = kNone;  // or the register
  std::uint8_t index = kNone;
  std::uint8_t scale = 1;
  std::uint8_t size = 8;
  Segment segment = Segment::kFlat;
  bool is_memory = true;

  static constexpr Place of(Gpr gpr, int size = 8) {
    return {.base = gpr, .size = static_cast<std::uint8_t>(size), .is_memory = false};
  }
  static constexpr Place at(Gpr gpr, std::int32_t offset = 0, int size = 8) {
    return {.offset = offset, .base = gpr, .size = static_cast<std::uint8_t>(size)};
  }
  constexpr Place part(int bytes, int from = 0) const {
    Place piece = *this;
    piece.size = bytes;
    piece.offset += from;
    return piece;
  }
};

// In the order of the encoding.
enum class Arithmetic : std::uint8_t { kAdd = 0, kOr = 1, kAnd = 4, kSubtract = 5, kXor = 6, kCompare = 7 };

}  // namespace mylna::x86
