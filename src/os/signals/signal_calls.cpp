#include <linux/io_uring.h>

#include <cerrno>

#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "os/signals/held_signals.h"
#include "os/signals/signals.h"
#include "syscalls/io_uring/abi.h"

namespace mylna::os {
namespace {

// Where the mask is that a call waits under, or 0.
Address wait_mask_address(const Call& call) {
  const auto& args = call.args;
  switch (call.number) {
    case SYS_rt_sigsuspend: return args[0];
    case SYS_ppoll: return args[3];
    case SYS_pselect6:
    case SYS_io_pgetevents: return args[5] == 0 ? 0 : guest::read<Address>(args[5]).value_or(0);
    case SYS_io_uring_enter:
      if ((args[3] & IORING_ENTER_GETEVENTS) == 0 ||
          (args[3] & syscalls::io_uring::kEnterRegisteredArgument) != 0)
        return 0;
      return (args[3] & IORING_ENTER_EXT_ARG) == 0 || args[4] == 0
                 ? args[4]
                 : guest::read<Address>(args[4]).value_or(0);
    default: return args[4];
  }
}

}  // namespace

long set_signal_action(const Call& call) {
  static std::mutex mutex;
  const auto signal = static_cast<int>(call.args[0]);
  if (call.args[3] != sizeof(SignalSet) || signal < 1 || signal > kSignalCount) return -EINVAL;
  const std::lock_guard lock(mutex);
  SignalAction& action = (*thread_signals().actions)[signal];
  const SignalAction old = action;
  if (call.args[1] != 0) {
    const auto wanted = guest::read<SignalAction>(call.args[1]);
    if (!wanted) return -EFAULT;
    if ((signal_bit(signal) & kUnblockable) != 0) return -EINVAL;
    while (wanted->handler == SignalAction::kIgnore && take_sent_fault(signal_bit(signal))) {
    }
    action = *wanted;
    action.mask &= ~kUnblockable;
    install_host_action(signal, action);
  }
  return call.args[2] == 0 || guest::write(call.args[2], old) ? 0 : -EFAULT;
}

void adopt_signal_mask(Thread& thread, SignalSet mask) {
  std::atomic_ref(thread_signals().mask) = mask & ~kUnblockable;
  if ((sent_fault_signals() & ~mask) != 0) thread.signal_pending = true;
}

long set_signal_mask(Thread& thread, const Call& call) {
  if (call.args[3] != sizeof(SignalSet)) return -EINVAL;
  const SignalSet old = thread_signals().mask;
  if (call.args[1] != 0) {
    const auto given = guest::read<SignalSet>(call.args[1]);
    if (!given) return -EFAULT;
    const auto how = static_cast<int>(call.args[0]);
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return -EINVAL;
    const SignalSet mask = how == SIG_BLOCK ? old | *given : how == SIG_UNBLOCK ? old & ~*given : *given;
    if (!set_host_mask_unless_pending(thread, mask)) return kRestart;
    adopt_signal_mask(thread, mask);
  }
  return call.args[2] == 0 || guest::write(call.args[2], old) ? 0 : -EFAULT;
}

long list_pending_signals(const Call& call) {
  if (call.args[1] > sizeof(SignalSet)) return -EINVAL;
  SignalSet pending = 0;
  raw_syscall(SYS_rt_sigpending, &pending, sizeof pending);
  const ThreadSignals& signals = thread_signals();
  pending = (pending | signals.pending_set() | sent_fault_signals()) & signals.mask;
  return guest::copy_out(call.args[0], &pending, call.args[1]) ? 0 : -EFAULT;
}

bool is_on_alternate_stack(Address sp) {
  const stack_t& stack = thread_signals().alternate;
  return (stack.ss_flags & kAutoDisarm) == 0 && sp - address_of(stack.ss_sp) - 1 < stack.ss_size;
}

void change_alternate_stack(Thread& thread, const stack_t& stack) {
  const bool disabled = (stack.ss_flags & SS_DISABLE) != 0;
  thread_signals().alternate = disabled ? stack_t{nullptr, SS_DISABLE, 0}
                                        : stack_t{stack.ss_sp, stack.ss_flags & kAutoDisarm, stack.ss_size};
  thread.calls.set_alternate_stack(disabled ? Range{}
                                            : Range::sized(address_of(stack.ss_sp), stack.ss_size + 1));
}

long set_alternate_stack(Thread& thread, Address wanted, Address old) {
  constexpr std::size_t kSmallestStack = 2048;
  stack_t current = thread_signals().alternate;
  const bool in_use = is_on_alternate_stack(thread.sp());
  if (in_use) current.ss_flags |= SS_ONSTACK;
  if (wanted != 0) {
    const auto stack = guest::read<stack_t>(wanted);
    if (!stack) return -EFAULT;
    if (in_use) return -EPERM;
    const int mode = stack->ss_flags & ~kAutoDisarm;
    if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK) return -EINVAL;
    if (mode != SS_DISABLE && stack->ss_size < kSmallestStack) return -ENOMEM;
    change_alternate_stack(thread, *stack);
  }
  return old == 0 || guest::write(old, current) ? 0 : -EFAULT;
}

// The handler of a signal that ends such a wait starts from the call's mask, and returns to the thread's.
long wait_with_signal_mask(Thread& thread, const Call& call) {
  ThreadSignals& signals = thread_signals();
  const Address address = wait_mask_address(call);
  signals.waiting_mask = address == 0 ? std::nullopt : guest::read<SignalSet>(address);
  const long result = blocking_syscall(thread, call);
  // The calls of asynchronous I/O run the handler even if they have something to return. And io_uring may
  // take the mask from a registered region, so that only the signal's arrival tells of it.
  const SignalSet admitted = signals.pending_set() & signals.mask & ~kFaultSignals;
  if (admitted != 0) {
    signals.waiting_mask = signals.effective_mask() & ~admitted;
  } else if (result != -EINTR || !thread.signal_pending) {
    signals.waiting_mask.reset();
  }
  return result;
}

}  // namespace mylna::os
