#pragma once

#include "x86/instruction.h"

namespace mylna::memcheck {

// As bits of RegisterShadow::dirty.
struct RegisterUse {
  std::uint64_t inputs = 0;     // with those that are only partly written
  std::uint64_t outputs = 0;    // written whole
  std::uint64_t addresses = 0;  // the inputs that form an address

  std::uint64_t all() const { return inputs | outputs; }
};

RegisterUse register_use(const x86::Instruction& instruction);

}  // namespace mylna::memcheck
