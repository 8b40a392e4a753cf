#include "ir/passes/shadow_walk.h"

#include "x86/stack_effect.h"

namespace mylna::ir {

void ShadowPlaces::follow(const x86::Instruction& instruction) {
  using Kind = x86::StackEffect::Kind;
  // Another thread may have freed the memory, if this one synchronises.
  if (instruction.locked || instruction.mnemonic == ZYDIS_MNEMONIC_XCHG ||
      instruction.mnemonic == ZYDIS_MNEMONIC_PAUSE ||
      (!instruction.falls_through() && instruction.flow != x86::Flow::kJump))
    return clear();
  const x86::StackEffect effect = x86::stack_effect(instruction);
  if (effect.kind >= Kind::kComputed) return clear();
  const unsigned written = instruction.gprs_written() & ~(1U << x86::kRsp);
  const int rise = effect.kind == Kind::kPush ? -effect.bytes : effect.bytes;
  if (written == 0 && rise == 0) return;
  const auto is_written = [written](int number) {
    return number != kNoRegister && (written >> number & 1) != 0;
  };
  std::size_t kept = 0;
  for (ShadowPlace& place : *this) {
    if (place.memory.base == x86::kRsp) place.memory.number -= rise;
    if (!is_written(place.memory.base) && !is_written(place.memory.index)) place_[kept++] = place;
  }
  count_ = kept;
}

bool may_soil_shadow(const Region& region, const Operation& operation) {
  if (operation.opcode == Opcode::kCall || (operation.opcode == Opcode::kFill && operation.pattern != 0))
    return true;
  if (operation.changes_first())
    return operation.first.is_memory() && operation.first.space != Space::kContext;
  if (!operation.branches()) return false;
  // What lies out of line is not looked into.
  const Target::Kind kind = region.target(operation.label).kind;
  return kind == Target::Kind::kOutOfLine || kind == Target::Kind::kLazy;
}

}  // namespace mylna::ir
