#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "x86/instruction.h"

// How undefined bits pass through integer operations. The general and the vector rules share these.
namespace mylna::memcheck {

struct Shadowed {
  std::uint64_t value = 0;
  std::uint64_t undefined = 0;

  // The least and the greatest that it could be, and the bits that are certain.
  std::uint64_t min() const { return value & ~undefined; }
  std::uint64_t max() const { return value | undefined; }
  std::uint64_t ones() const { return min(); }
  std::uint64_t zeros() const { return ~max(); }
  Shadowed masked(std::uint64_t mask) const { return {value & mask, undefined & mask}; }
  Shadowed inverted() const { return {~value, undefined}; }
};

constexpr std::uint64_t low_bits(int count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }
constexpr std::uint64_t size_mask(int bytes) { return low_bits(8 * bytes); }
constexpr std::uint64_t sign_bit(int bytes) { return 1ULL << (8 * bytes - 1); }
constexpr std::uint64_t all_if(bool condition) { return condition ? ~0ULL : 0; }
constexpr std::uint64_t sign_extended(std::uint64_t value, int bytes) {
  return (value & size_mask(bytes)) | (all_if((value & sign_bit(bytes)) != 0) & ~size_mask(bytes));
}

// A carry is undefined exactly where the least and the greatest sum differ.
inline Shadowed add(Shadowed a, Shadowed b, Shadowed carry = {}) {
  return {
      a.value + b.value + carry.value,
      a.undefined | b.undefined | ((a.min() + b.min() + carry.min()) ^ (a.max() + b.max() + carry.max()))};
}

inline Shadowed subtract(Shadowed a, Shadowed b, Shadowed borrow = {}) {
  return add(a, b.inverted(), {borrow.value ^ 1, borrow.undefined});
}

// Low zeros of one factor push the other's undefined bits up. From there on, all are undefined.
inline std::uint64_t undefined_after_multiply(Shadowed a, Shadowed b) {
  const int lowest = std::min(std::countr_zero(a.undefined) + std::countr_zero(b.max()),
                              std::countr_zero(b.undefined) + std::countr_zero(a.max()));
  return ~low_bits(lowest);
}

// Any bitwise function, given by its truth table with `a` as the most significant input. A result bit
// is undefined if the undefined inputs can make it 0 and can make it 1: so a defined 0 decides an AND,
// which bit-field code relies on. `rows` has the rows that can occur, fewer if two inputs are one register.
inline constexpr std::uint8_t kInputA = 0xF0, kInputB = 0xCC, kInputC = 0xAA;
inline Shadowed bitwise(std::uint8_t table, Shadowed a, Shadowed b, Shadowed c = {},
                        std::uint8_t rows = 0xFF) {
  const auto can_be = [](Shadowed input, bool bit) { return bit ? input.max() : ~input.min(); };
  std::array<std::uint64_t, 2> possible{};
  for (int row = 0; row < 8; ++row) {
    if ((rows >> row & 1) != 0)
      possible[table >> row & 1] |=
          can_be(a, (row & 4) != 0) & can_be(b, (row & 2) != 0) & can_be(c, (row & 1) != 0);
  }
  return {possible[1], possible[0] & possible[1]};
}

inline bool zero_test_undefined(Shadowed a) { return a.undefined != 0 && a.ones() == 0; }

// One defined bit that differs decides it.
inline bool equality_undefined(Shadowed a, Shadowed b) {
  return zero_test_undefined({a.value ^ b.value, a.undefined | b.undefined});
}

// Unsigned; flip the sign bits first for a signed order.
inline bool below_undefined(Shadowed a, Shadowed b) { return a.max() >= b.min() && a.min() < b.max(); }
inline Shadowed sign_flipped(Shadowed a, int bytes) { return {a.value ^ sign_bit(bytes), a.undefined}; }

constexpr std::uint16_t flag_if(bool undefined, std::uint16_t flags) { return undefined ? flags : 0; }

// The undefined ones of the flags that describe a result.
inline std::uint16_t result_flags(Shadowed result, int size) {
  result = result.masked(size_mask(size));
  return flag_if(zero_test_undefined(result), x86::kZero) |
         flag_if((result.undefined & sign_bit(size)) != 0, x86::kSign) |
         flag_if((result.undefined & 0xFF) != 0, x86::kParity);
}

}  // namespace mylna::memcheck
