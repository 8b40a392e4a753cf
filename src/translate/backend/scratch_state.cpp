#include "translate/backend/scratch_state.h"

#include "guest/borrowing.h"

namespace mylna::translate {

using x86::Gpr;
using x86::Place;

void ScratchState::assume(const Scratch& scratch) {
  scratch_ = scratch;
  mark();
}

void ScratchState::conform(const Scratch& wanted) {
  if (scratch_ == wanted) return;
  set_borrowed(wanted.borrowed);
  wanted.flags ? save_flags() : restore_flags();
  wanted.vector ? spill_vector() : restore_vector();
  restore_gprs(~wanted.gprs);
  for (unsigned missing = wanted.gprs & ~scratch_.gprs; missing != 0; missing &= missing - 1)
    spill(Gpr(__builtin_ctz(missing)));
}

void ScratchState::spill(Gpr index) {
  if ((scratch_.gprs >> index & 1) != 0) return;
  code_.put_move(spill_place(index), Place::of(index));
  scratch_.gprs |= 1U << index;
  mark();
}

void ScratchState::restore(Gpr index) {
  if ((scratch_.gprs >> index & 1) == 0) return;
  code_.put_move(Place::of(index), spill_place(index));
  scratch_.gprs &= ~(1U << index);
  mark();
}

void ScratchState::hold(Gpr index) {
  spill(index);
  held_ |= 1U << index;
}

Gpr ScratchState::spill_any(std::uint16_t avoid) {
  for (const Gpr index : {x86::kRsi, x86::kRdi, x86::kRdx, x86::kRcx, x86::kRax, x86::kRbx, x86::kRbp,
                          x86::kR8, x86::kR9, x86::kR12}) {
    if (((avoid | scratch_.gprs) >> index & 1) != 0) continue;
    spill(index);
    return index;
  }
  internal_failure("no scratch register is left");
}

void ScratchState::save_flags() {
  constexpr std::array<std::uint8_t, 4> kLahfAndSeto{0x9F, 0x0F, 0x90, 0xC0};
  if (scratch_.flags) return;
  spill(x86::kRax);
  code_.bytes(kLahfAndSeto);
  code_.put_move(MYLNA_CONTEXT_PLACE(spilled_flags), Place::of(x86::kRax));
  scratch_.flags = true;
  mark();
}

void ScratchState::restore_flags() {
  constexpr std::array<std::uint8_t, 3> kAddAndSahf{0x04, INT8_MAX, 0x9E};  // the sum overflows if al is 1
  if (!scratch_.flags) return;
  spill(x86::kRax);
  code_.put_move(Place::of(x86::kRax), MYLNA_CONTEXT_PLACE(spilled_flags));
  code_.bytes(kAddAndSahf);
  scratch_.flags = false;
  mark();
}

void ScratchState::spill_vector() {
  namespace reg = x86::reg;
  if (scratch_.vector) return;
  code_.store_whole_vector(MYLNA_CONTEXT(vector_spill), Scratch::kVector);
  scratch_.vector = true;
  mark();
  code_.vxorps(reg::xmm15, reg::xmm15, reg::xmm15);
  code_.vcmpps(reg::ymm15, reg::ymm15, reg::ymm15, 0);
}

void ScratchState::restore_vector() {
  if (!scratch_.vector) return;
  code_.load_whole_vector(Scratch::kVector, MYLNA_CONTEXT(vector_spill));
  scratch_.vector = false;
  mark();
}

void ScratchState::restore_gprs(unsigned which) {
  for (unsigned left = scratch_.gprs & which & ~held_; left != 0; left &= left - 1)
    restore(Gpr(__builtin_ctz(left)));
}

void ScratchState::restore_all() {
  restore_flags();
  restore_gprs();
  restore_vector();
}

void ScratchState::borrow_registers() {
  if (scratch_.borrowed) return;
  const Place frame = Place::of(guest::kFrameRegister), ticks = Place::of(guest::kTickRegister);
  code_.put_move(MYLNA_CONTEXT_PLACE(lent_for_frame), frame);
  if (guest::borrows_tick_register) code_.put_move(MYLNA_CONTEXT_PLACE(lent_for_ticks), ticks);
  if (guest::tick_register_is_zero) {
    code_.put_move(ticks, 0);
  } else if (guest::borrows_tick_register) {
    code_.put_move(ticks, tick_place(0));
    code_.put_move(frame, tick_place(1));
    code_.put_address(ticks, {.base = guest::kTickRegister, .index = guest::kFrameRegister});
  }
  code_.put_move(frame, MYLNA_CONTEXT_PLACE(frame_top));
  scratch_.borrowed = true;
  mark();
}

void ScratchState::give_registers_back() {
  if (!scratch_.borrowed) return;
  const Place frame = Place::of(guest::kFrameRegister), ticks = Place::of(guest::kTickRegister);
  code_.put_move(MYLNA_CONTEXT_PLACE(frame_top), frame);
  code_.put_move(frame, MYLNA_CONTEXT_PLACE(lent_for_frame));
  if (guest::borrows_tick_register && !guest::tick_register_is_zero) {
    code_.put_move(tick_place(0), ticks);
    code_.put_move(tick_place(1), 0);
  }
  if (guest::borrows_tick_register) code_.put_move(ticks, MYLNA_CONTEXT_PLACE(lent_for_ticks));
  scratch_.borrowed = false;
  mark();
}

}  // namespace mylna::translate
