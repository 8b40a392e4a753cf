#pragma once

#include <csignal>

// How vgdb gets a process's attention: a queued signal, which only the same user can send, with a number
// that the engine never blocks and a value that tells it from the guest's own.
namespace mylna {

inline constexpr int kKnockSignal = SIGBUS;
inline constexpr int kKnockValue = 0x76676462;

inline bool is_knock(const siginfo_t& info) {
  return info.si_signo == kKnockSignal && info.si_code == SI_QUEUE && info.si_int == kKnockValue;
}

}  // namespace mylna
