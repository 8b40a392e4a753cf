#pragma once

// Translated code borrows two registers that compiled code seldom names, and keeps them across blocks
// until it meets an instruction that does. The guest's values wait in the Context meanwhile.

#include <utility>

#include "guest/thread.h"

namespace mylna::guest {

inline constexpr x86::Gpr kFrameRegister = x86::kR11;  // stands for Context::frame_top
inline constexpr x86::Gpr kTickRegister = x86::kR10;   // stands for the sum of Context::ticks

// Set once, at start-up. Otherwise only kFrameRegister is borrowed.
inline bool borrows_tick_register = false;
// The tool has no word of its own. Processors fuse a branch with a comparison of memory and a register, but
// not of memory and a constant.
inline bool tick_register_is_zero = false;

inline unsigned borrowed_registers() {
  return 1U << kFrameRegister | (borrows_tick_register ? 1U << kTickRegister : 0);
}

// For a thread whose registers were saved while they were borrowed.
inline void give_registers_back(Thread& thread) {
  thread.frame_top = pointer_to<Frame>(std::exchange(thread.gpr(kFrameRegister), thread.lent_for_frame));
  if (borrows_tick_register) thread.ticks = {std::exchange(thread.gpr(kTickRegister), thread.lent_for_ticks)};
}

inline void borrow_registers(Thread& thread) {
  thread.lent_for_frame = std::exchange(thread.gpr(kFrameRegister), mylna::address_of(thread.frame_top));
  if (borrows_tick_register)
    thread.lent_for_ticks = std::exchange(thread.gpr(kTickRegister), thread.tick_sum());
}

// Context::resume has this bit if the code there expects the registers to be borrowed.
inline constexpr Address kResumesBorrowed = 1ULL << 63;

inline std::uint8_t* resumption(std::uint8_t* code, bool borrowed) {
  return pointer_to(address_of(code) | (borrowed ? kResumesBorrowed : 0));
}

}  // namespace mylna::guest
