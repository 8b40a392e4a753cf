#pragma once

#include "os/signals/signals.h"

// A debugger's knock, a nudge and a held signal cut a system call short, which the guest must not notice.
namespace mylna::os {

// Makes a call as mylna_interruptible_syscall does. If one of those cuts it short the result is kRestart, and
// its repetition waits only for the rest of its time.
long syscall_despite_knocks(Thread& thread, const Call& call);
// Before a handler is entered: ends such a call with EINTR, if this signal would have.
void settle_knocked_call(Thread& thread, const SignalAction& action);

}  // namespace mylna::os
