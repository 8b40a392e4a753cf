#pragma once

#include "guest/thread.h"
#include "x86/emitter.h"

namespace mylna::translate {

// Values of Context::site that name no Site. In all of them rip is yet to be worked out, or set already.
enum SpecialSite : std::uint32_t { kInterrupted = 1, kUnknownReturn, kUnknownJump, kUnknownCall };

// Holds the top frame during a call or a return. It carries no argument, so nothing waits for its reload.
inline constexpr x86::Gpr kCallScratch = x86::kR11;
// An indirect jump may have live flags, and jrcxz is the only test that spares them.
inline constexpr x86::Gpr kJumpScratch = x86::kRcx;

// The shared code between translated code and the runtime.
struct Trampolines {
  using Dispatch = void (*)(guest::Thread*);

  Trampolines(x86::Emitter& code, Dispatch dispatch);

  x86::HostCode helper;           // saves the guest's registers, dispatches, and goes on at `resume`
  x86::HostCode function_helper;  // the same without flags and xmm registers
  x86::HostCode escape;
  x86::HostCode interrupted;
  x86::HostCode unknown_return, unknown_jump, unknown_call;
  void (*enter)();  // runs the calling thread from its saved registers, on the host stack below the call
};

}  // namespace mylna::translate
