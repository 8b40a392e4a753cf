#pragma once

#include <string_view>
#include <vector>

#include "debuginfo/elf_image.h"
#include "x86/instruction.h"

namespace mylna::toolkit {

// The functions of a file without symbols, as its unwinding tables bound them. Addresses are unbiased.
class NamelessCode {
 public:
  explicit NamelessCode(const debuginfo::ElfImage& image);

  const std::vector<Range>& functions() const { return functions_; }  // by address
  std::span<const std::uint8_t> bytes_of(Range function) const;
  std::vector<x86::Instruction> decode(Range function) const;
  // Those that it calls or jumps to, each once.
  std::vector<Range> callees(Range function) const;
  // Those that take the address of this constant string.
  std::vector<Range> users_of(std::string_view text) const;

 private:
  const Range* function_at(Address address) const;

  const debuginfo::ElfImage& image_;
  std::vector<Range> functions_;
};

}  // namespace mylna::toolkit
