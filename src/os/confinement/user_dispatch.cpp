#include "os/confinement/user_dispatch.h"

#include <linux/audit.h>
#include <sys/prctl.h>

#include <cerrno>

#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "os/signals/signals.h"
#include "os/tasks/task.h"
#include "os/tasks/termination.h"

namespace mylna::os {

long set_user_dispatch(const Call& call) {
  constexpr std::uint64_t kInsideRange = 2;  // PR_SYS_DISPATCH_INCLUSIVE_ON
  const auto [option, mode, start, size, selector, unused] = call.args;
  // The kernel checks the mode and the range, with a selector that lets everything through.
  static constexpr char kAllow = SYSCALL_DISPATCH_FILTER_ALLOW;
  const long result = raw_syscall(SYS_prctl, option, mode, start, size,
                                  mode == PR_SYS_DISPATCH_OFF ? selector : address_of(&kAllow));
  raw_syscall(SYS_prctl, option, PR_SYS_DISPATCH_OFF);
  if (result != 0) return result;
  if (selector >= 128 * kTiB) return -EFAULT;
  task.dispatch = mode == kInsideRange ? UserDispatch{true, start + size, -size, selector}
                                       : UserDispatch{mode != PR_SYS_DISPATCH_OFF, start, size, selector};
  return 0;
}

bool dispatch_to_user(Thread& thread, const Call& call) {
  constexpr int kSentByDispatch = 2;  // SYS_USER_DISPATCH
  const UserDispatch& dispatch = task.dispatch;
  // Natively, neither the vDSO nor our clean-up of the libraries would make a call.
  if (!dispatch.enabled || thread.regs.rip - dispatch.start < dispatch.size ||
      kernel().vdso.contains(thread.regs.rip) || is_ending())
    return false;
  const auto choice =
      dispatch.selector == 0 ? char{SYSCALL_DISPATCH_FILTER_BLOCK} : guest::read<char>(dispatch.selector);
  if (choice == SYSCALL_DISPATCH_FILTER_ALLOW) return false;
  if (choice != SYSCALL_DISPATCH_FILTER_BLOCK) {
    end_by_signal(thread, {.si_signo = choice ? SIGSYS : SIGSEGV, .si_code = SI_KERNEL});
    return true;
  }
  ReceivedSignal signal{{.si_signo = SIGSYS, .si_code = kSentByDispatch}};
  signal.info.si_call_addr = pointer_to(thread.regs.rip);
  signal.info.si_syscall = static_cast<int>(call.number);
  signal.info.si_arch = AUDIT_ARCH_X86_64;
  finish_syscall(thread, static_cast<long>(thread.gpr(x86::kRax)));
  deliver_fault(thread, signal);
  return true;
}

}  // namespace mylna::os
