#include <cerrno>

#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "os/knocked_calls.h"
#include "os/signals.h"

namespace mylna::os {
namespace {

// Where a call has the address of its signal mask, which the size follows.
int mask_argument(std::uint64_t number) {
  return number == SYS_rt_sigsuspend ? 0 : number == SYS_ppoll ? 3 : 4;
}

// Takes one of the calling thread's held signals that are in `wanted`, which must have one. Nothing if the
// call is to be restarted.
std::optional<siginfo_t> take_held_signal(Thread& thread, SignalSet wanted) {
  ThreadSignals& signals = thread_signals();
  if (!set_host_mask_unless_pending(thread, ~SignalSet{0})) return std::nullopt;
  int index = 0;
  while ((wanted & signal_bit(signals.pending[index].info.si_signo)) == 0) ++index;
  const siginfo_t info = signals.pending[index].info;
  signals.pending[index] = signals.pending[--signals.pending_count];
  set_host_mask(signals.mask);
  return info;
}

}  // namespace

long set_signal_action(Thread& thread, const Call& call) {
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
    const SignalSet discarded =
        wanted->handler == SignalAction::kIgnore ? thread_signals().held() & signal_bit(signal) : 0;
    if (discarded != 0 && !take_held_signal(thread, discarded)) return kRestart;
    action = *wanted;
    action.mask &= ~kUnblockable;
    install_host_action(signal, action);
  }
  return call.args[2] == 0 || guest::write(call.args[2], old) ? 0 : -EFAULT;
}

void adopt_signal_mask(Thread& thread, SignalSet mask) {
  ThreadSignals& signals = thread_signals();
  signals.mask = mask & ~kUnblockable;
  // One of those that the host cannot block may have been held back.
  if (signals.pending_count != 0) thread.signal_pending = true;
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

// Those that the host cannot block wait in the thread's own list.
long list_pending_signals(const Call& call) {
  if (call.args[1] > sizeof(SignalSet)) return -EINVAL;
  SignalSet pending = 0;
  raw_syscall(SYS_rt_sigpending, &pending, sizeof pending);
  const ThreadSignals& signals = thread_signals();
  pending = (pending | signals.pending_set()) & signals.mask;
  return guest::copy_out(call.args[0], &pending, call.args[1]) ? 0 : -EFAULT;
}

long take_pending_signal(Thread& thread, const Call& call) {
  const SignalSet wanted = guest::read<SignalSet>(call.args[0]).value_or(0) & thread_signals().held();
  if (wanted == 0) return blocking_syscall(thread, call);
  const auto info = take_held_signal(thread, wanted);
  if (!info) return kRestart;
  forget_knocked_call();
  return call.args[1] == 0 || guest::write(call.args[1], *info) ? info->si_signo : -EFAULT;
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
  const Address address = call.number == SYS_pselect6 ? guest::read<Address>(call.args[5]).value_or(0)
                                                      : call.args[mask_argument(call.number)];
  const auto mask = address == 0 ? std::nullopt : guest::read<SignalSet>(address);
  const bool admits_held = mask && (thread_signals().held() & ~*mask) != 0;
  if (admits_held) {
    forget_knocked_call();
    thread.signal_pending = true;
  }
  const long result = admits_held ? -EINTR : blocking_syscall(thread, call);
  if (result == -EINTR && thread.signal_pending) thread_signals().waiting_mask = mask;
  return result;
}

}  // namespace mylna::os
