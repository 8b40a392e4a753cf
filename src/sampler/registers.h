#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace mylna::sampler {

// The general registers and the program counter, by their DWARF numbers. Any of them may be unknown.
class Registers {
 public:
  static constexpr unsigned kFramePointer = 6;
  static constexpr unsigned kStackPointer = 7;
  static constexpr unsigned kPc = 16;
  static constexpr unsigned kCount = 17;

  std::optional<std::uint64_t> get(std::uint64_t number) const {
    if (number >= kCount || (known_ >> number & 1) == 0) return std::nullopt;
    return values_[number];
  }
  void set(unsigned number, std::optional<std::uint64_t> value) {
    values_[number] = value.value_or(0);
    known_ = value ? known_ | 1U << number : known_ & ~(1U << number);
  }
  std::uint64_t pc() const { return values_[kPc]; }
  std::uint64_t sp() const { return values_[kStackPointer]; }

 private:
  std::array<std::uint64_t, kCount> values_{};
  std::uint32_t known_ = 0;
};

}  // namespace mylna::sampler
