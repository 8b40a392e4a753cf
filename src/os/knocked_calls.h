#pragma once

#include "os/signals.h"

// A debugger's knock is a signal, and the guest must not notice that it has cut a system call short.
namespace mylna::os {

// Makes a call as mylna_interruptible_syscall does. If a knock cuts it short the result is kRestart, and
// its repetition waits only for the rest of its time.
long syscall_despite_knocks(Thread& thread, const Call& call);
// Before a handler is entered: ends such a call with EINTR, if this signal would have.
void settle_knocked_call(Thread& thread, const SignalAction& action);

}  // namespace mylna::os
