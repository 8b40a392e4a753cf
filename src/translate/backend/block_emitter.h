#pragma once

#include <array>

#include "tool/block_builder.h"
#include "translate/backend/branch_tables.h"
#include "translate/backend/code_cache.h"
#include "translate/backend/trampolines.h"
#include "translate/block_table.h"
#include "translate/expectations.h"
#include "translate/liveness.h"

namespace mylna::translate {

inline constexpr std::size_t kMaxBlockInstructions = 64;
// What the emitted code needs from the rest of the engine.
struct EmitterServices {
  const tool::Process& process;
  CodeCache& cache;
  const Trampolines& trampolines;
  FlagLiveness& liveness;
  const Expectations& expectations;
  tool::Helper link;            // the site is a Link
  tool::Helper lazy_branch;     // the site is a LazyBranch, with the instruction as data if that may change
  tool::Helper stale_code;      // the data is the Range of guest code
  tool::Helper patching_store;  // the data is a PatchingStore
  tool::Helper special;         // the data is the Instruction
  tool::Helper surprise;        // a branch through a slot has not gone where it was expected to
  // For a debugger.
  tool::Helper before_access = nullptr;
  bool always_poll = false;
};

// A link at the end of the code so far, whose jump is not needed if its target is made next.
struct Joint {
  Link* link = nullptr;
  x86::HostCode jump = nullptr;
  // At a return site: the top byte of the return address that it expects. Null if the jump must stay.
  x86::HostCode check = nullptr;
};

class BlockEmitter final : public tool::BlockBuilder {
 public:
  BlockEmitter(const EmitterServices& services, const CodeWindow& window,
               std::span<const x86::Instruction> instructions, tool::Version version, bool borrowed);

  bool flags_live_before(const x86::Instruction& instruction) override;
  bool flags_live_after(const x86::Instruction& instruction) override;
  bool is_closed_loop() const override;
  bool is_changeable() const override { return window_.changeable; }
  void enter(std::uint64_t needs) override;
  void emit_guest(const x86::Instruction& instruction) override;
  x86::Gpr load_branch_target(const x86::Instruction& instruction, x86::Gpr scratch) override;
  std::optional<Address> expected_target(const x86::Instruction& branch) const override;
  void leave_if(x86::Condition condition, Address pc, tool::Version version) override;
  LazyBranch& branch_lazily_if(x86::Condition condition, Generator generator) override;
  void call_helper(tool::Helper helper, const void* data) override;

  void set_borrowed(bool borrowed) { borrowed ? borrow_registers() : give_registers_back(); }
  // Leads on to the instruction after the last, if that one falls through.
  void finish();
  void emit_interception(Address pc, const tool::Interception& interception);
  void emit_breakpoint(Address pc);
  // The start of a block whose code is changeable.
  void emit_change_check();
  // For the last instruction.
  void expect(std::optional<Expectation> expectation) { expectation_ = expectation; }
  void omit_poll() { may_poll_ = false; }

  // The stubs through which calls and indirect jumps reach `pc`. A chained one passes other targets to
  // `next`.
  Joint emit_call_entry(Address pc);
  Link& emit_chained_call_entry(Address pc, x86::HostCode next);
  Link& emit_chained_jump_entry(Address pc, x86::HostCode next);

  x86::HostCode past_guard() const { return past_guard_; }
  std::uint64_t needs() const { return needs_; }
  // The link behind the block's call, if it ends with one.
  const Joint& continuation() const { return continuation_; }
  // Those of the guest's own branches.
  std::span<Link* const> links() const { return {links_.data(), link_count_}; }

 private:
  void mark() override;
  void switch_area() override { services_.cache.switch_area(); }
  x86::HostCode open_cold(x86::Condition condition) override;
  void close_cold(x86::HostCode back, const tool::Scratch& before) override;

  bool flags_live_at(std::size_t index);
  void emit_poll(bool keeps_flags);
  bool needs_poll() const;
  void emit_patch_test(const x86::Instruction& store);
  void enter_site(const tool::Site& site, x86::HostCode trampoline);
  x86::HostCode emit_stub(const tool::Site& site);
  Link& link_if(x86::Condition condition, Address pc, Entry entry, std::uint32_t promised);
  void copy(const x86::Instruction& instruction);
  void copy_with_segment_base(const x86::Instruction& instruction, const x86::Operand& operand);
  void copy_far(const x86::Instruction& instruction, const x86::Operand& operand);

  // In branches.cpp.
  void emit_transfer(const x86::Instruction& instruction);
  void borrow_registers_for(const x86::Instruction& indirect_branch);
  x86::Mem table_slot(const x86::Instruction& branch, std::int32_t table, x86::Gpr scratch);
  std::optional<Expectation> expectation_for(const x86::Instruction& branch) const;
  void emit_direct_branch(const x86::Instruction& branch, Address target);
  void emit_call_or_jump(const x86::Instruction& branch);
  void push_return_address(Address address);
  void begin_frame(Address return_address);
  void emit_direct_call(const x86::Instruction& call, Address target);
  void complete_frame();
  void emit_call_keeping_flags(const x86::Instruction& call);
  void emit_branch_by_table(const x86::Instruction& branch);
  void emit_return_site(const x86::Instruction& call);
  void subtract_from_rcx(Address address);

  const EmitterServices& services_;
  const CodeWindow& window_;
  std::array<std::int8_t, kMaxBlockInstructions + 1> flags_live_;  // -1 until asked
  x86::HostCode past_guard_ = nullptr;
  std::uint64_t needs_ = 0;
  Joint continuation_;
  std::optional<Expectation> expectation_;
  std::array<Link*, kMaxBlockInstructions + 1> links_;
  std::size_t link_count_ = 0;
  std::uint8_t pushed_bytes_ = 0;
  bool has_branch_target_ = false;
  bool may_poll_ = true;
};

}  // namespace mylna::translate
