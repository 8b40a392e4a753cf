#include "os/signals/knocked_calls.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <chrono>

#include "guest/memory.h"
#include "os/signals/held_signals.h"

namespace mylna::os {
namespace {

using Clock = std::chrono::steady_clock;

struct KnockedCall {
  Call call;
  Address next_pc;  // 0 if there is none
  Clock::time_point started;
  std::optional<timespec> asked;  // sleep() has the kernel write the remainder over it
};
thread_local constinit KnockedCall knocked_call{};

// A relative timeout that the kernel does not count down in the caller's memory.
struct Timeout {
  int argument = -1;
  bool in_milliseconds = false;
};

Timeout timeout_of(const Call& call) {
  switch (call.number) {
    case SYS_nanosleep: return {0};
    case SYS_clock_nanosleep: return {(call.args[1] & TIMER_ABSTIME) != 0 ? -1 : 2};
    case SYS_futex: return {(call.args[1] & FUTEX_CMD_MASK) == FUTEX_WAIT && call.args[3] != 0 ? 3 : -1};
    case SYS_rt_sigtimedwait: return {2};
    case SYS_semtimedop:
    case SYS_epoll_pwait2: return {3};
    case SYS_io_getevents:
    case SYS_io_pgetevents: return {4};
    case SYS_poll: return {2, true};
    case SYS_epoll_wait:
    case SYS_epoll_pwait: return {3, true};
    default: return {};
  }
}

std::optional<timespec> time_asked_by(const Call& call, Timeout timeout) {
  if (timeout.argument < 0 || timeout.in_milliseconds || call.args[timeout.argument] == 0)
    return std::nullopt;
  return guest::read<timespec>(call.args[timeout.argument]);
}

void shorten(Call& call, Timeout timeout, std::chrono::nanoseconds elapsed, timespec& storage) {
  std::uint64_t& argument = call.args[timeout.argument];
  if (timeout.in_milliseconds) {
    const std::int64_t asked = static_cast<int>(argument);
    if (asked > 0) argument = std::max<std::int64_t>(asked - elapsed.count() / 1'000'000, 0);
    return;
  }
  const std::optional<timespec> asked = knocked_call.asked;
  if (!asked) return;
  const bool is_sleep = call.number == SYS_nanosleep || call.number == SYS_clock_nanosleep;
  if (is_sleep && call.args[timeout.argument + 1] == argument) guest::write(argument, *asked);
  constexpr long kBillion = 1'000'000'000;
  storage = {asked->tv_sec - elapsed.count() / kBillion, asked->tv_nsec - elapsed.count() % kBillion};
  if (storage.tv_nsec < 0) storage = {storage.tv_sec - 1, storage.tv_nsec + kBillion};
  if (storage.tv_sec < 0) storage = {};
  argument = address_of(&storage);
}

// sigtimedwait takes a knock or a nudge from the queue before the handler can see it.
long wait_for_guest_signal(Thread& thread, Call call) {
  siginfo_t info{};
  const Address destination = std::exchange(call.args[1], address_of(&info));
  const long result = syscall_with_held_signals(thread, call);
  if (result <= 0) return result;
  const auto meant = signal_for_guest(thread, info);
  if (!meant) return -EINTR;
  return destination == 0 || guest::write(destination, *meant) ? result : -EFAULT;
}

bool never_restarts(const Call& call) {
  return timeout_of(call).argument >= 0 || call.number == SYS_pause || call.number == SYS_select ||
         call.number == SYS_pselect6 || call.number == SYS_ppoll || call.number == SYS_rt_sigsuspend ||
         call.number == SYS_clock_nanosleep || call.number == SYS_io_uring_enter;
}

// The host has a handler even for a fault signal that the guest ignores.
bool has_signal_for_guest() {
  const ThreadSignals& signals = thread_signals();
  for (SignalSet rest = signals.sent_faults.set() & ~signals.held(); rest != 0; rest &= rest - 1) {
    if ((*signals.actions)[std::countr_zero(rest) + 1].handler != SignalAction::kIgnore) return true;
  }
  return signals.pending_count != 0;
}

}  // namespace

long syscall_despite_knocks(Thread& thread, const Call& call) {
  const Timeout timeout = timeout_of(call);
  const bool repeats = knocked_call.next_pc == thread.regs.rip && knocked_call.call.number == call.number &&
                       knocked_call.call.args == call.args;
  Clock::time_point started;
  const std::optional<timespec> asked = repeats ? knocked_call.asked : time_asked_by(call, timeout);
  Call actual = call;
  timespec remaining{};
  if (timeout.argument >= 0) {
    started = repeats ? knocked_call.started : Clock::now();
    if (repeats) shorten(actual, timeout, Clock::now() - started, remaining);
  }
  const long result = call.number == SYS_rt_sigtimedwait ? wait_for_guest_signal(thread, actual)
                                                         : syscall_with_held_signals(thread, actual);
  if (result == -EINTR && thread.signal_pending && !has_signal_for_guest()) {
    knocked_call = {call, thread.regs.rip, started, asked};
    return kRestart;
  }
  if (repeats && result != kRestart) knocked_call.next_pc = 0;
  return result;
}

void settle_knocked_call(Thread& thread, const SignalAction& action) {
  constexpr int kSyscallLength = 2;
  if (knocked_call.next_pc != thread.regs.rip + kSyscallLength) return;
  if ((action.flags & SA_RESTART) != 0 && !never_restarts(knocked_call.call)) return;
  thread.regs.rip = std::exchange(knocked_call.next_pc, 0);
  finish_syscall(thread, -EINTR);
}

}  // namespace mylna::os
