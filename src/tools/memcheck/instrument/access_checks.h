#pragma once

#include "ir/region.h"
#include "tools/memcheck/checker.h"

namespace mylna::memcheck {

// Adds, for the instructions of one block in turn, the tests that the memory they touch is defined.
class AccessChecks {
 public:
  explicit AccessChecks(Checker& checker) : checker_(checker) {}

  // Where a test fails, the precise version goes to `slow_path`. The fast one has none, and leaves for the
  // precise one.
  void add(ir::Sequence& code, const x86::Instruction& instruction, const x86::Accesses& accesses,
           ir::Label slow_path = ir::Label::kNone);

 private:
  bool is_always_defined(ir::Region& region, const x86::Operand& memory) const;

  Checker& checker_;
  bool red_zone_noted_ = false;
};

}  // namespace mylna::memcheck
