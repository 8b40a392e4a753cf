#pragma once

#include "catalog.h"
#include "machine.h"

namespace mylna::fuzzer {

inline constexpr int kNoRegister = -1;

// A memory operand, whose registers each case sets so that it lies in the window.
struct Access {
  int base = kNoRegister, index = kNoRegister;
  int scale, size;
  int index_lane;       // the size of a vector index's elements, or 0
  std::int64_t offset;  // the displacement, with rip and the segment's base added
  bool address32;
  bool is_spread;  // it reaches up to 64 bytes to either side
  bool is_atomic;
};

// One instruction or a few, placed in an arena, with what their inputs must satisfy.
struct Form {
  // Inputs that decide where the code goes or what it touches.
  enum class Need : std::uint8_t { kNothing, kCount, kBitOffset, kTableIndex, kFrame, kTarget, kFlagsImage };

  Routine routine;
  std::vector<Decoded> parts;
  std::vector<std::uint8_t> code;
  std::vector<Access> accesses;
  Need need;
  int needed_gpr = kNoRegister;
  std::uint64_t branch_target;
  std::uint16_t fixed_gprs, written_gprs;
  // False if an undefined input is an error, or goes where there is no shadow.
  bool propagates = true;

  std::string text() const;
};

int gpr_number(ZydisRegister name);
bool is_masked_store(const Decoded& part);

class FormGenerator {
 public:
  static constexpr std::size_t kLargestCode = 128;

  // `only` is a regular expression for the mnemonics that take turns, or empty for all.
  explicit FormGenerator(const std::string& only);
  const std::vector<Mnemonic>& mnemonics() const { return all_; }
  // Half of the numbers go through the mnemonics in turn; the others are common instructions and sequences.
  Form generate(std::uint64_t number, const Arena& arena, std::uint64_t entry, Random& random) const;

 private:
  std::vector<Mnemonic> all_, common_, moves_;
};

}  // namespace mylna::fuzzer
