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

using DoubleWord = unsigned __int128;

// The least and the greatest that a number could be, in two's complement.
struct Bounds {
  __int128 least, most;
};
inline Bounds bounds_of(Shadowed a, int bytes, bool is_signed) {
  const std::uint64_t bias = is_signed ? sign_bit(bytes) : 0;
  const Shadowed biased = Shadowed{a.value ^ bias, a.undefined}.masked(size_mask(bytes));
  return {__int128{biased.min()} - bias, __int128{biased.max()} - bias};
}

// Low zeros of one factor push the other's undefined bits up, and the high bits that the least and the
// greatest product share are certain. All between are undefined.
inline DoubleWord undefined_in_product(Shadowed a, Shadowed b, int bytes, bool is_signed) {
  a = a.masked(size_mask(bytes));
  b = b.masked(size_mask(bytes));
  const auto lowest = [](Shadowed x, Shadowed y) {
    return x.undefined == 0 || y.max() == 0
               ? 0
               : ~DoubleWord{0} << (std::countr_zero(x.undefined) + std::countr_zero(y.max()));
  };
  const Bounds x = bounds_of(a, bytes, is_signed);
  const Bounds y = bounds_of(b, bytes, is_signed);
  const auto product = [](__int128 left, __int128 right) { return static_cast<DoubleWord>(left) * right; };
  // The extremes are among these four.
  const DoubleWord corner = product(x.least, y.least);
  DoubleWord varying = (corner ^ product(x.least, y.most)) | (corner ^ product(x.most, y.least)) |
                       (corner ^ product(x.most, y.most));
  for (int shift = 1; shift < 128; shift *= 2) varying |= varying >> shift;
  return varying & (lowest(a, b) | lowest(b, a));
}

// Any bitwise function, given by its truth table with `a` as the most significant input. A result bit
// is undefined if the undefined inputs can make it 0 and can make it 1: so a defined 0 decides an AND,
// which bit-field code relies on. `rows` has the rows that can occur, fewer if two inputs are one register.
inline constexpr std::uint8_t kInputA = 0xF0, kInputB = 0xCC, kInputC = 0xAA;
inline Shadowed bitwise(std::uint8_t table, Shadowed a, Shadowed b, Shadowed c = {},
                        std::uint8_t rows = 0xFF) {
  if (rows == 0xFF && table == (kInputA & kInputB))
    return {a.max() & b.max(), a.max() & b.max() & (a.undefined | b.undefined)};
  if (rows == 0xFF && table == (kInputA | kInputB))
    return {a.max() | b.max(), (a.max() | b.max()) & ~(a.ones() | b.ones())};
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

// The place of the first 1 is known if a defined 1 comes before every undefined bit.
inline bool first_one_undefined(Shadowed a, bool from_top) {
  return a.undefined != 0 && (from_top ? std::countl_zero(a.ones()) > std::countl_zero(a.undefined)
                                       : std::countr_zero(a.ones()) > std::countr_zero(a.undefined));
}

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
