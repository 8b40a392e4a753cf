#pragma once

#include <gtest/gtest.h>

#include <sstream>

#include "ir/printer.h"

namespace mylna::ir {

// A region of the machine code in `hex`, at address 0x1000.
class TestRegion : public Region {
 public:
  explicit TestRegion(const std::string& hex) : Region(records()) {
    std::vector<std::uint8_t> code;
    std::istringstream words(hex);
    for (unsigned byte = 0; words >> std::hex >> byte;) code.push_back(byte);
    for (std::size_t at = 0; at < code.size(); at += decoded_.back().length)
      EXPECT_TRUE(x86::decode(std::span(code).subspan(at), 0x1000 + at, decoded_.emplace_back()));
    reset(decoded_, tool::Version::kMain, nullptr);
  }

  const x86::Instruction& at(std::size_t index) const { return decoded_[index]; }

  // As a checker would: a push marks its slot, and any other access is checked.
  TestRegion& with_checks() {
    for (const x86::Instruction& instruction : instructions()) {
      for (const x86::Access& access : x86::Accesses(instruction)) {
        Sequence code = before(instruction);
        const Value shadow = in_segment(code.memory_of(access));
        access.shape == x86::Access::Shape::kStackSlot&& access.writes()
            ? code.fill(shadow, access.size(), 0)
            : code.check(shadow, access.size(), code.exit(instruction.pc, tool::Version::kSecond));
      }
    }
    return *this;
  }

 private:
  static Arena& records() {
    static Arena arena(kMiB);
    return arena;
  }

  std::vector<x86::Instruction> decoded_;
};

}  // namespace mylna::ir
