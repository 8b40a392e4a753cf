#pragma once

#include <optional>

#include "debuginfo/variables.h"

namespace mylna::memcheck::bounds {

// Where a function's variables lie, given the place of its return address. The debug information counts from
// registers, whose values are found by reading the prologue. Only the constructor uses a library.
class FrameLayout {
 public:
  using Compiler = debuginfo::FunctionVariables::Compiler;

  FrameLayout(debuginfo::FunctionVariables function, Range code);

  // What the stack pointer is after the prologue.
  Address body_sp(Address return_slot) const { return anchor(return_slot) - lower_bytes_; }
  // Whether a function that stands at a call with this stack pointer has its return address there.
  bool explains(Address return_slot, Address sp) const;
  // Where the saved registers begin.
  Address locals_end(Address return_slot) const { return return_slot - saved_bytes_; }
  // Nothing for a base that the prologue does not tell.
  std::optional<Address> address_of(debuginfo::Variable::Base base, std::int64_t offset,
                                    Address return_slot) const;
  // Known only in a function that has a frame pointer.
  std::optional<Address> canary(Address return_slot) const;
  // For a function that has a frame pointer and does not align its stack.
  std::optional<std::int64_t> offset_from_rbp(const debuginfo::Variable& variable) const;

  // Whether an object without a name may have the variable's place while the variable is not in use.
  bool may_share_place(const debuginfo::Variable& variable) const;

  bool aligns_stack() const { return alignment_ != 0; }
  bool grows() const { return grows_; }

  const debuginfo::FunctionVariables::Traits traits;
  const std::vector<debuginfo::Variable> variables;

 private:
  // The stack pointer after its alignment; the return slot if there is none.
  Address anchor(Address return_slot) const {
    return alignment_ == 0 ? return_slot : align_down(return_slot - upper_bytes_, alignment_);
  }

  std::uint64_t upper_bytes_ = 0;  // that the prologue takes before it aligns the stack
  std::uint64_t alignment_ = 0;
  std::uint64_t lower_bytes_ = 0;  // and after, or without
  std::uint64_t saved_bytes_ = 0;
  std::optional<std::uint64_t> rbp_distance_;
  bool is_rbp_aligned_ = false;  // the distance is from the anchor, and not from the return slot
  bool grows_ = false;           // by alloca, or arrays of varying length
  bool has_canary_ = false;
  std::optional<std::int64_t> canary_slot_;  // from rbp
};

}  // namespace mylna::memcheck::bounds
