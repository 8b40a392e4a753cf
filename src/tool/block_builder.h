#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "base/arena.h"
#include "tool/helper.h"
#include "x86/emitter.h"

namespace mylna::tool {

// A field of the running thread's Context, as an operand.
x86::Mem context_slot(std::size_t offset, int size = 8);
#define MYLNA_CONTEXT(field)                                            \
  ::mylna::tool::context_slot(offsetof(::mylna::guest::Context, field), \
                              sizeof(::mylna::guest::Context::field))
x86::Mem spill_slot(int gpr);
x86::Mem tool_slot(std::size_t offset, int size = 8);

using guest::Scratch;

// Emits one block: guest instructions in a row, which may be left at each conditional branch.
// A tool calls enter(), then begin() and emit_guest() for each instruction, with its own code between.
class BlockBuilder {
 public:
  // Emits code for the instruction at a site when that code is first needed. It starts with the
  // site's scratch state, and ends with leave_if() or with a jump to `resume`.
  using Generator = void (*)(BlockBuilder&, const x86::Instruction&, x86::HostCode resume);
  struct LazyBranch : Site {
    Generator generator;
    x86::HostCode field;
    x86::HostCode resume_point;  // for the tool to fill in
    Scratch scratch;
  };

  x86::Emitter& code() { return code_; }
  std::span<const x86::Instruction> instructions() const { return instructions_; }
  Version version() const { return version_; }
  // Whether any arithmetic flag may be read before it is written, from just before the instruction on.
  virtual bool flags_live_before(const x86::Instruction& instruction) = 0;
  virtual bool flags_live_after(const x86::Instruction& instruction) = 0;

  // Whether the block is a loop that is sure to end soon and needs no check between rounds. A tool may then
  // emit the closing branch itself.
  virtual bool is_closed_loop() const = 0;

  // Whether a store in the block may change the instructions after it.
  virtual bool is_changeable() const = 0;

  // Code before this is the block's guard, which makes sure of the facts in `needs`, one for each bit.
  // A block that promises them all is linked past the guard. Only the low 32 can be promised.
  virtual void enter(std::uint64_t needs = 0) = 0;
  void promise(std::uint32_t facts) { promised_ = facts; }

  // Faults in the code that follows are the instruction's.
  void begin(const x86::Instruction& instruction);
  // The instruction itself, or what stands for it. No general register and no flags may be spilled.
  virtual void emit_guest(const x86::Instruction& instruction) = 0;
  // Puts an indirect branch's target into Context::branch_target, where emit_guest() will take it from.
  // Spills `scratch`, and returns a register that holds the target.
  virtual x86::Gpr load_branch_target(const x86::Instruction& instruction, x86::Gpr scratch) = 0;
  // Where an indirect branch through a slot is going to go, as far as is known.
  virtual std::optional<Address> expected_target(const x86::Instruction& branch) const = 0;

  virtual void leave_if(x86::Condition condition, Address pc, Version version) = 0;
  virtual LazyBranch& branch_lazily_if(x86::Condition condition, Generator generator) = 0;
  // Puts all scratch state back first.
  virtual void call_helper(Helper helper, const void* data = nullptr) = 0;

  // If `condition` holds, runs the code that `emit()` makes out of line and comes back. That code must
  // leave the scratch state as it found it, unless it ends with leave_if(kAlways).
  template <class Emit>
  void rarely_if(x86::Condition condition, Emit&& emit) {
    const Scratch before = scratch_;
    const x86::HostCode back = open_cold(condition);
    emit();
    close_cold(back, before);
  }
  // Out-of-line code that is entered and left by the tool's own jumps. Returns its start.
  template <class Emit>
  x86::HostCode out_of_line(Emit&& emit) {
    const Scratch before = scratch_;
    switch_area();
    const x86::HostCode start = code_.here();
    emit();
    scratch_ = before;
    switch_area();
    return start;
  }

  const Scratch& scratch() const { return scratch_; }
  // After a jump, for code that is reached in another state.
  void assume(const Scratch& scratch);
  void spill(x86::Gpr index);
  void restore(x86::Gpr index);
  // Spills one of rax to rbx, rsi and rdi that is neither spilled nor among the bits of `avoid`.
  x86::Gpr spill_any(std::uint16_t avoid = 0);
  void save_flags();
  void restore_flags();
  void spill_vector();
  void restore_vector();
  void restore_gprs();
  void restore_all();
  // See guest/borrowing.h. Nothing that follows in the block may name those registers, and a tool never
  // spills them.
  void borrow_registers();
  // Whether add_ticks() can spare the flags at no cost.
  bool has_tick_register() const { return scratch_.borrowed; }
  void add_ticks(std::int32_t amount, bool flags_live);
  void add_ticks(x86::Gpr amount);  // changes the flags

  // An operand for the same address that is valid in the code cache. It may spill a register that is
  // not among `avoid` and not the instruction's; restore_gprs() when done.
  x86::Mem address_of(const x86::Instruction& instruction, const x86::Operand& operand,
                      std::uint16_t avoid = 0);

  // A copy that lives as long as the code.
  template <class T>
  T* keep(const T& value) {
    return records_.make(value);
  }

 protected:
  BlockBuilder(x86::Emitter& code, Arena& records, std::span<const x86::Instruction> instructions,
               Version version)
      : code_(code), records_(records), instructions_(instructions), version_(version) {}
  ~BlockBuilder() = default;

  // Records the state for faults from here on.
  virtual void mark() = 0;
  // Between the hot and the cold part of the cache.
  virtual void switch_area() = 0;
  virtual x86::HostCode open_cold(x86::Condition condition) = 0;
  virtual void close_cold(x86::HostCode back, const Scratch& before) = 0;
  void give_registers_back();
  void load_address(x86::Gpr to, const x86::Instruction& instruction, const x86::Operand& operand);

  x86::Emitter& code_;
  Arena& records_;
  std::span<const x86::Instruction> instructions_;
  Version version_;
  Address pc_ = 0;
  Scratch scratch_;
  std::uint32_t promised_ = 0;
};

}  // namespace mylna::tool
