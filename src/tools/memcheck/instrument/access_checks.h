#pragma once

#include <vector>

#include "tool/block_builder.h"
#include "x86/stack_effect.h"

namespace mylna::memcheck {

// Emits, for the instructions of one block in turn, the tests that the memory they touch is defined.
class AccessChecks {
 public:
  AccessChecks(tool::BlockBuilder& block, bool precise)
      : block_(block), code_(block.code()), precise_(precise) {}

  // Where a test fails, the precise version goes to `slow_path`, and the fast one leaves for the precise one.
  void emit(const x86::Instruction& instruction, x86::StackEffect effect, x86::HostCode slow_path = nullptr);

  // The fast version tests no place twice, until it is told that the test may no longer hold.
  void forget_overwritten(const x86::Instruction& instruction, x86::StackEffect effect);
  void forget_all() { known_.clear(); }

 private:
  void check(const x86::Instruction& instruction, const x86::Operand& operand, bool is_store);
  template <class Fail>
  void emit_zero_test(const x86::Instruction& instruction, const x86::Operand& operand, Fail&& fail);
  void fail_if(const x86::Instruction& instruction, x86::Condition condition);
  bool is_worth_a_vector(const x86::Instruction& first) const;
  bool is_known(const x86::Operand& operand) const;
  void note_red_zone();

  tool::BlockBuilder& block_;
  x86::Emitter& code_;
  const bool precise_;
  x86::HostCode slow_path_ = nullptr;
  std::vector<x86::Operand> known_;  // memory that this block has found or made defined
  std::vector<tool::BlockBuilder::LazyBranch*> first_stores_;
  bool red_zone_noted_ = false;
};

}  // namespace mylna::memcheck
