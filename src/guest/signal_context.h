#pragma once

#include <ucontext.h>

#include <array>

namespace mylna::guest {

// Where a signal's context has each general register, by x86::Gpr.
inline constexpr std::array kContextSlots{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                          REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                          REG_R12, REG_R13, REG_R14, REG_R15};

}  // namespace mylna::guest
