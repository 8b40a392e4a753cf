#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <optional>

// A ptrace stop ends a system call as a signal would. The kernel restarts most calls by itself; this
// hides the stop from the others. All of it acts on a stopped tracee.
namespace mylna::sampler {

// Whether the thread was asleep in a call, or had only just woken from one whose purpose is to wait.
bool was_waiting(const user_regs_struct& registers);

// Makes a call that is failing with EINTR start again, unless a handler runs first. epoll_wait is one.
void restart_failed_call(pid_t thread, user_regs_struct registers);

// The rest of a transfer that a stop cut short, such as a large write to a pipe. The thread makes a
// second call under PTRACE_SYSCALL, and then sees one result for both.
class TransferRest {
 public:
  // Sets the second call up, if one is needed.
  static std::optional<TransferRest> begin(pid_t thread, const user_regs_struct& registers);

  // Call at each later stop. Returns true once the thread has its own registers back.
  bool advance(pid_t thread, bool at_system_call);

 private:
  explicit TransferRest(const user_regs_struct& registers) : after_first_call_(registers) {}

  user_regs_struct after_first_call_;
  bool entered_ = false;
};

}  // namespace mylna::sampler
