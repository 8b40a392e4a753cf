#include "os/signals/timer_respite.h"

#include <unistd.h>

#include "base/knock.h"
#include "base/raw_syscall.h"
#include "base/signal_senders.h"
#include "os/signals/held_signals.h"

namespace mylna::os {
namespace {

// From the opening of the mask to the delivery, of which most is the signal's own way to the dispatcher.
constexpr std::chrono::microseconds kShortestUsefulTurn{40};
constexpr int kStarvingStreak = 4;
constexpr long kRespiteNanoseconds = 500'000;

bool is_tick(const siginfo_t& info) {
  constexpr SignalSet kIntervalSignals = signal_bit(SIGALRM) | signal_bit(SIGVTALRM) | signal_bit(SIGPROF);
  return info.si_code == SI_TIMER ||
         (info.si_code == SI_KERNEL && (signal_bit(info.si_signo) & kIntervalSignals) != 0);
}

bool bears_on_signals(std::uint64_t system_call) {
  switch (system_call) {
    case SYS_alarm:
    case SYS_setitimer:
    case SYS_timer_settime:
    case SYS_timer_delete:
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask: return true;
    default: return sends_signal(system_call);
  }
}

void begin_respite(TimerRespite& respite) {
  sigevent event{.sigev_value = {.sival_int = kNudgeValue},
                 .sigev_signo = kKnockSignal,
                 .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  if (raw_syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &respite.timer) != 0) return;
  const itimerspec length{.it_value = {0, kRespiteNanoseconds}};
  raw_syscall(SYS_timer_settime, respite.timer, 0, &length);
  respite.postponed = respite.ticking;
}

void cancel_respite(TimerRespite& respite) {
  raw_syscall(SYS_timer_delete, respite.timer);
  respite.postponed = 0;
}

}  // namespace

void note_tick(const siginfo_t& info) {
  if (!is_tick(info)) return;
  TimerRespite& respite = thread_signals().respite;
  const bool starved =
      respite.came_at_once || std::chrono::steady_clock::now() - respite.unmasked_at < kShortestUsefulTurn;
  respite.streak = starved ? std::min(respite.streak + 1, kStarvingStreak) : 0;
  respite.ticking = (starved ? respite.ticking : 0) | signal_bit(info.si_signo);
}

bool open_mask_to_ticks(Thread& thread, SignalSet mask) {
  TimerRespite& respite = thread_signals().respite;
  if (respite.streak == kStarvingStreak && respite.postponed == 0) begin_respite(respite);
  if (!set_host_mask_unless_pending(thread, mask)) return false;
  if (respite.ticking == 0) return true;
  respite.unmasked_at = std::chrono::steady_clock::now();
  respite.came_at_once = thread.signal_pending;
  return true;
}

void end_respite() {
  TimerRespite& respite = thread_signals().respite;
  if (respite.postponed == 0) return;
  cancel_respite(respite);
  respite.streak = 0;
}

void end_respite_after(Thread& thread, const Call& call) {
  ThreadSignals& signals = thread_signals();
  if (signals.respite.postponed == 0 || !bears_on_signals(call.number)) return;
  // The streak goes on, or a handler that sets its timer anew would never earn a respite.
  cancel_respite(signals.respite);
  set_host_mask_unless_pending(thread, signals.mask);
  signals.respite.came_at_once = thread.signal_pending;
}

void drop_postponed_ticks() {
  const SignalSet postponed = thread_signals().respite.postponed & ~thread_signals().mask;
  const timespec no_time{};
  end_respite();
  if (postponed != 0) raw_syscall(SYS_rt_sigtimedwait, &postponed, nullptr, &no_time, sizeof postponed);
}

}  // namespace mylna::os
