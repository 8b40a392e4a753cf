#pragma once

#include <atomic>
#include <csignal>

#include "os/signals/signals.h"

// What this layer tells a debugger.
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

}  // namespace mylna::os
