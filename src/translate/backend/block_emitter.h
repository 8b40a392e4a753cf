#pragma once

#include <array>

#include "ir/region.h"
#include "translate/backend/branch_tables.h"
#include "translate/backend/scratch_state.h"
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
  tool::Helper lazy_branch;     // the site is a LazyBranch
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

// Code that is made when it first runs. Host addresses are offsets into the cache.
struct LazyCode {
  ImagePointer<std::remove_pointer_t<ir::Generator>> generator;
  const x86::Instruction* instruction;  // only if the guest's may change
  Scratch scratch, scratch_after;
  std::uint32_t after = 0;  // where it goes on; 0 for the target of its branch
  std::uint32_t start = 0;
  bool flags_live;
};

struct LazyBranch : tool::Site {  // data is the LazyCode; resume is the branch's displacement
};

// Emits one region: the guest's instructions or what stands for them, a tool's operations, and the exits.
class BlockEmitter final : public ScratchState, public ir::Surroundings {
 public:
  BlockEmitter(const EmitterServices& services, const CodeWindow& window,
               std::span<const x86::Instruction> instructions, bool borrowed);

  std::optional<Address> expected_target(const x86::Instruction& branch) const override;
  bool are_flags_live_after(const x86::Instruction& instruction) override {
    return flags_live_at(&instruction - instructions_.data() + 1);
  }
  x86::Replay make_replay(const x86::Instruction& instruction) override;

  // Whether the block is a loop that is sure to end soon, so that its rounds need no link.
  bool is_closed_loop() const;
  // These three come first.
  void expect(std::optional<Expectation> expectation) { expectation_ = expectation; }  // of the last branch
  void omit_poll() { may_poll_ = false; }
  void emit_interception(Address pc, const tool::Interception& interception);
  void emit(const ir::Region& region);
  // The region is its one instruction, with the generator's operations before it.
  void emit_lazy_code(const ir::Region& region, const LazyCode& lazy);
  void emit_breakpoint(Address pc);

  // The stubs through which calls and indirect jumps reach `pc`. A chained one passes other targets to
  // `next`.
  Joint emit_call_entry(Address pc);
  Link& emit_chained_call_entry(Address pc, x86::HostCode next);
  Link& emit_chained_jump_entry(Address pc, x86::HostCode next);

  // A link that promises what the guard `needs` goes past it. Only the low 32 bits can be promised.
  x86::HostCode past_guard() const { return past_guard_; }
  std::uint64_t needs() const { return needs_; }
  // The link behind the block's call, if it ends with one.
  const Joint& continuation() const { return continuation_; }
  // Those of the guest's own branches.
  std::span<Link* const> links() const { return {links_.data(), link_count_}; }

 private:
  friend class Lowering;

  // Whether any arithmetic flag may be read before it is written, from just before that instruction on.
  bool flags_live_at(std::size_t index);
  // Faults in the code that follows are the instruction's.
  void begin(const x86::Instruction& instruction);
  void enter(const ir::Region& region, std::uint64_t needs);
  void emit_poll(bool keeps_flags);
  bool needs_poll(const ir::Region& region) const;
  void enter_site(const tool::Site& site, x86::HostCode trampoline);
  x86::HostCode emit_stub(const tool::Site& site);
  // These two put all scratch state back first.
  void call_helper(tool::Helper helper, const void* data);
  void leave_if(x86::Condition condition, Address pc, tool::Version version);
  Link& link_if(x86::Condition condition, Address pc, Entry entry, std::uint32_t promised);
  LazyCode& make_lazy_code(ir::Generator generator, const x86::Instruction& instruction, bool flags_live);
  void branch_lazily_if(x86::Condition condition, LazyCode& lazy);
  template <class T>
  T* keep(const T& value) {
    return cache_.records().make(value);
  }

  // In guest_instructions.cpp.
  void emit_guest(const x86::Instruction& instruction);
  void copy(const x86::Instruction& instruction);
  void copy_with_segment_base(const x86::Instruction& instruction, const x86::Operand& operand);
  void copy_far(const x86::Instruction& instruction, const x86::Operand& operand);
  // An operand for the same address that is valid in the code cache. It may spill a register.
  x86::Mem address_of(const x86::Instruction& instruction, const x86::Operand& operand);
  void load_address(x86::Gpr to, const x86::Instruction& instruction, const x86::Operand& operand);

  // In change_checks.cpp.
  void emit_change_check(const ir::Region& region);
  void emit_patch_test(const x86::Instruction& store);

  // In branches.cpp.
  void emit_transfer(const x86::Instruction& instruction);
  // Puts an indirect branch's target into Context::branch_target. Spills `scratch`, and returns a register
  // that holds the target.
  x86::Gpr load_branch_target(const x86::Instruction& instruction, x86::Gpr scratch);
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
  std::span<const x86::Instruction> instructions_;
  std::array<std::int8_t, kMaxBlockInstructions + 1> flags_live_;  // -1 until asked
  x86::HostCode past_guard_ = nullptr;
  std::uint64_t needs_ = 0;
  std::uint32_t promised_ = 0;
  Joint continuation_;
  std::optional<Expectation> expectation_;
  std::array<Link*, kMaxBlockInstructions + 1> links_;
  std::size_t link_count_ = 0;
  bool has_branch_target_ = false;
  bool may_poll_ = true;
};

// Whether the vector register that Scratch stands for must hold the guest's value for the instruction.
bool names_vector_scratch(const x86::Instruction& instruction);

}  // namespace mylna::translate
