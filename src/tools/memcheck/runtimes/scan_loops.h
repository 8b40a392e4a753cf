#pragma once

#include <optional>

#include "guest/thread.h"
#include "x86/instruction.h"

namespace mylna::memcheck {

// A loop that loads one word after another, and asks of each whether it could be a pointer.
struct ScanLoop {
  x86::Gpr cursor;                    // the base or the index of the load
  std::optional<x86::Operand> limit;  // what it is compared with

  // The words that it has yet to load, the one at `address` among them; empty if that is not known.
  Range remainder(const guest::Thread& thread, const x86::Instruction& load, Address address) const;
};

// The loop that the instruction is the load of. It looks a bounded way along the code.
std::optional<ScanLoop> scan_loop_of(const x86::Instruction& load);

}  // namespace mylna::memcheck
