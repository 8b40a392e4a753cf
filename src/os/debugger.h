#pragma once

#include <atomic>
#include <csignal>

#include "os/signals.h"

// What this layer owes a debugger, whose arrival the guest must not notice.
namespace mylna::os {

class Debugger {
 public:
  // The thread is between two instructions.
  virtual void on_knock(Thread& thread) = 0;
  // False to discard the signal.
  virtual bool allows_signal(Thread& thread, const siginfo_t& info) = 0;
  // The world is stopped for these.
  virtual void on_fork_child() = 0;
  virtual void before_exec() = 0;
  virtual void exec_failed() = 0;

 protected:
  ~Debugger() = default;
};
inline Debugger* debugger = nullptr;
// Set by the signal handler, which also sends its thread to the dispatcher.
inline std::atomic<bool> knocked = false;

// Makes a call as mylna_interruptible_syscall does. If a knock cuts it short the result is kRestart, and
// its repetition waits only for the rest of its time.
long syscall_despite_knocks(Thread& thread, const Call& call);
// Before a handler is entered: ends such a call with EINTR, if this signal would have.
void settle_knocked_call(Thread& thread, const SignalAction& action);

}  // namespace mylna::os
