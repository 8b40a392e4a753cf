// How Lowering finds the host's operands for a tool's.

#include <algorithm>

#include "guest/borrowing.h"
#include "translate/backend/lowering.h"

namespace mylna::translate {
namespace {

using x86::Gpr;

// Calls and returns seldom pass a value in the first ones, which a spill would delay. rax is for the flags,
// rcx for tests that spare them, and leave and enter use rbp without naming it.
constexpr std::array kTemporaryRegisters{x86::kR9,  x86::kR8,  x86::kR15, x86::kR14, x86::kR13,
                                         x86::kR12, x86::kRsi, x86::kRdx, x86::kRbx, x86::kRdi};

Gpr first_among(unsigned registers) {
  const auto* found = std::ranges::find_if(kTemporaryRegisters,
                                           [registers](Gpr each) { return (registers >> each & 1) != 0; });
  require(found != kTemporaryRegisters.end(), "no register is left for a temporary");
  return *found;
}

bool never_faults(const x86::Instruction& instruction) {
  switch (instruction.category) {
    case ZYDIS_CATEGORY_DATAXFER:
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_SETCC: break;
    default:
      if (instruction.mnemonic != ZYDIS_MNEMONIC_LEA && instruction.mnemonic != ZYDIS_MNEMONIC_ADD &&
          instruction.mnemonic != ZYDIS_MNEMONIC_SUB && instruction.mnemonic != ZYDIS_MNEMONIC_CMP)
        return false;
  }
  return std::ranges::all_of(instruction.operands(), [](const x86::Operand& each) {
    return each.is_register() ? each.reg.is_gpr() && !each.is(x86::kRsp) : !each.is_memory();
  });
}

}  // namespace

// One that is spilled already. Or, for the last code before a branch, one that the guest is about to
// overwrite, which need not be restored, nor even saved unless a fault can show it. Or the one that the guest
// needs last.
Gpr Lowering::choose_register() {
  unsigned free = 0;
  for (const Gpr each : kTemporaryRegisters) free |= 1U << each;
  free &= ~(named_ | taken_ | out_.held_);
  if (const unsigned spilled = free & out_.scratch().gprs; spilled != 0) return first_among(spilled);

  auto run = region_.instructions().subspan(index_ + side_);
  const auto end = std::ranges::find_if(run, [](const auto& each) { return each.flow != x86::Flow::kNext; });
  run = {run.begin(), end};
  const bool is_last = std::ranges::all_of(run, [this](const x86::Instruction& each) {
    const ir::Region::Node& node = region_.node(each);
    return node.after.operations.empty() &&
           (node.before.operations.empty() || &each == &region_.instructions()[index_]);
  });
  bool is_unseen = !may_call_ && !out_.window_.changeable && !out_.services_.always_poll;
  for (const x86::Instruction& instruction : run) {
    is_unseen = is_unseen && is_last && never_faults(instruction);
    if (const unsigned overwritten = is_last ? free & instruction.gprs_overwritten() : 0; overwritten != 0) {
      if (is_unseen) dead_ |= overwritten;
      return first_among(overwritten);
    }
    const unsigned left = free & ~instruction.gprs_used();
    if (left == 0) break;
    free = left;
  }
  return first_among(free);
}

Gpr Lowering::define(int number) {
  if (number == ir::kHeld) {
    out_.hold(region_.held_register().value());
    return region_.held_register().value();
  }
  std::int8_t& chosen = registers_[number - ir::kFirstTemporary];
  if (chosen < 0) chosen = static_cast<std::int8_t>(choose_register());
  taken_ |= 1U << chosen;
  if ((dead_ >> chosen & 1) == 0) out_.spill(Gpr(chosen));
  return Gpr(chosen);
}

// Either the tool's word or the guest's register that it borrows is in memory.
std::optional<x86::Place> Lowering::home_in_memory(int number) const {
  const bool borrowed = out_.scratch().borrowed, has_word = borrowed && guest::borrows_tick_register;
  if (number == ir::kToolWord && !has_word) return tick_place(0);
  if (number == guest::kTickRegister && has_word) return MYLNA_CONTEXT_PLACE(lent_for_ticks);
  if (number == guest::kFrameRegister && borrowed) return MYLNA_CONTEXT_PLACE(lent_for_frame);
  return std::nullopt;
}

Gpr Lowering::register_of(int number) {
  if (number >= ir::kFirstTemporary) {
    require(registers_[number - ir::kFirstTemporary] >= 0, "a temporary is read before it is set");
    return Gpr(registers_[number - ir::kFirstTemporary]);
  }
  if (const auto home = home_in_memory(number)) {
    const Gpr copy = define(number == guest::kFrameRegister ? kFrameCopy : kWordCopy);
    code_.put_move(Place::of(copy), *home);
    return copy;
  }
  if (number == ir::kFrames) return guest::kFrameRegister;
  if (number == ir::kToolWord) return guest::kTickRegister;
  if (number == ir::kHeld) return region_.held_register().value();
  out_.restore(Gpr(number));
  return Gpr(number);
}

x86::Place Lowering::place_of(const ir::Value& value) {
  if (value.is_register()) {
    const auto home = home_in_memory(value.base);
    return home ? home->part(value.size) : Place::of(register_of(value.base), value.size);
  }
  Place place = value.space == ir::Space::kContext
                    ? context_place(value.number, value.size)
                    : Place{.offset = static_cast<std::int32_t>(value.number), .size = value.size};
  if (value.space == ir::Space::kSegment) {
    place.segment = x86::Segment::kGs;
    place.offset = static_cast<std::int32_t>(value.number - segment_bias_);
  }
  if (value.base != ir::kNoRegister) place.base = register_of(value.base);
  if (value.index != ir::kNoRegister) place.index = register_of(value.index);
  place.scale = value.scale;
  return place;
}

x86::Place Lowering::destination_of(const ir::Value& value) {
  return value.is_register() && value.base >= ir::kHeld ? Place::of(define(value.base), value.size)
                                                        : place_of(value);
}

x86::Place Lowering::source_of(const ir::Value& value, const Place& other) {
  const Place place = place_of(value);
  if (!place.is_memory || !other.is_memory) return place;
  const Place copy = Place::of(define(kSum));
  code_.put_move(copy, place);
  return copy;
}

}  // namespace mylna::translate
