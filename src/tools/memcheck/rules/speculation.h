#pragma once

#include "guest/thread.h"
#include "tools/memcheck/rules/bit_rules.h"

namespace mylna::memcheck {

// Decodes with the extended state saved. False if there is no code at `pc`.
bool decode_ahead(Address pc, x86::Instruction& instruction);

// The registers of a thread as they would be on some path, which is followed without any side effect.
// Integer instructions are computed. The results of others count as undefined.
struct Speculation {
  enum class Outcome : std::uint8_t {
    kDone,
    kForks,    // a branch on undefined flags, which is left for the caller to take or not
    kBlocked,  // it stores, calls, may fault, or is an error
  };

  explicit Speculation(guest::Thread& running);
  Outcome step(const x86::Instruction& instruction);

  const guest::Thread* thread;
  Address pc;
  std::array<Shadowed, x86::kGprCount> gpr;
  Shadowed flags;
  std::uint16_t written_gprs = 0;
  std::uint64_t written_others = 0;  // as bits of RegisterShadow::dirty
  int returns = 0;
  bool consulted_defined_data = false;  // as a guard does

 private:
  std::optional<Shadowed> load(Address from, int size) const;
  Shadowed address_in(const x86::Instruction& instruction, const x86::Operand& operand) const;
  std::optional<Shadowed> value_of(const x86::Instruction& instruction, const x86::Operand& operand);
  std::optional<bool> holds(const x86::Instruction& instruction) const;
  void assign(const x86::Operand& to, Shadowed value);
  void assign_flags(const x86::Instruction& instruction, Shadowed value);
  bool leave_frame(const x86::Instruction& instruction);
  bool compute(const x86::Instruction& instruction);
  void forget_outputs(const x86::Instruction& instruction);
};

}  // namespace mylna::memcheck
