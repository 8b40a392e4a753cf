#pragma once

#include "tools/callgrind/instrumenter.h"

namespace mylna::callgrind {

// Emits a branch, with the code that keeps the thread's open calls.
class CallCode {
 public:
  CallCode(Shared& shared, tool::BlockBuilder& block, Function& function);

  // `stub_jump` is the jump of the skipped PLT stub that the branch leads to, or null.
  void emit_transfer(const x86::Instruction& instruction, const x86::Instruction* stub_jump);
  // For code that runs on into the next function.
  void emit_fall_through(const x86::Instruction& last);

 private:
  static void generate_taken_branch(tool::BlockBuilder& block, const x86::Instruction& branch, x86::HostCode);
  static void generate_far_jump(tool::BlockBuilder& block, const x86::Instruction& jump,
                                x86::HostCode resume);
  static void generate_slow_return(tool::BlockBuilder& block, const x86::Instruction&, x86::HostCode resume);

  const CallSite& site_of(const x86::Instruction& instruction, Address expected = 0);
  void emit_indirect(const x86::Instruction& instruction, bool flags_live, Address expected = 0);
  bool follows_table_addition(const x86::Instruction& jump) const;
  void emit_range_check(x86::Gpr target, bool flags_live);
  void emit_entry(const CallSite& site, bool flags_live);
  void emit_direct_lookup(const CallSite& site, const Function& callee);
  void emit_route_lookup(const CallSite& site, x86::HostCode miss);
  void emit_jump_activation(x86::HostCode miss);
  void emit_return(bool flags_live);

  Shared& shared_;
  tool::BlockBuilder& block_;
  x86::Emitter& code_;
  Function& function_;
};

}  // namespace mylna::callgrind
