#pragma once

#include "base/arena.h"
#include "tool/helper.h"
#include "x86/emitter.h"

namespace mylna::translate {

// Values of Context::site that name no Site.
enum SpecialSite : std::uint32_t {
  kHelperDone = 1,
  kInterrupted,
  kUnknownReturn,
  kUnknownJump,
  kUnknownCall
};

// Any other value is a Site's offset, with this bit if the registers are borrowed there.
inline constexpr std::uint32_t kBorrowedSite = 1;

// An indirect jump may have live flags, and jrcxz is the only test that spares them.
inline constexpr x86::Gpr kJumpScratch = x86::kRcx;

// The shared code between translated code and the runtime. Only here does the cache hold host pointers.
struct Trampolines {
  using Dispatch = void (*)(guest::Thread*);

  Trampolines(x86::Emitter& code, Dispatch dispatch, const Arena& records);

  // Calls the site's helper without saving flags and xmm registers. Returns where the code goes on.
  x86::HostCode emit_function_call(x86::Emitter& code, Address pc, std::uint32_t site) const;

  x86::HostCode records_cell;   // holds their address and then the runtime's, so that no translation needs to
  x86::HostCode helper;         // saves the guest's registers, dispatches, and goes on at `resume`
  x86::HostCode function_done;  // after a function's helper that does not simply return
  x86::HostCode escape;
  x86::HostCode interrupted;
  x86::HostCode unknown_return, unknown_jump, unknown_call;
  void (*enter)();  // runs the calling thread from its saved registers, on the host stack below the call
};

}  // namespace mylna::translate
