#include "os/tasks/heartbeat.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>

#include "base/error.h"
#include "base/knock.h"
#include "base/raw_syscall.h"
#include "base/text.h"
#include "os/debugger.h"
#include "os/signals/held_signals.h"
#include "os/tasks/task.h"
#include "os/tasks/termination.h"

namespace mylna::os {
namespace {

using BeatClock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kBetweenBeats{100};
constexpr std::chrono::seconds kBetweenSaves{2};

bool has_heartbeat = false;
thread_local constinit std::optional<int> heartbeat_timer;
std::atomic<BeatClock::time_point> next_beat;

std::atomic<bool> is_beating;  // its holder owns the rest
BeatClock::time_point next_save;
std::uint64_t heap_at_save = 0;

std::uint64_t heap_in_use() { return process().heap_in_use ? process().heap_in_use() : 0; }

std::string progress_state() {
  std::vector<std::string> parts;
  if (process().reporter.tool().reports_errors) {
    const std::uint64_t errors = process().reporter.counts().errors;
    parts.push_back(fmt::format(" {} error{}", with_commas(errors), errors == 1 ? "" : "s"));
  }
  if (process().heap_in_use)
    parts.push_back(fmt::format(" {:.1f} MiB of heap in use", static_cast<double>(heap_in_use()) / kMiB));
  return std::string(trim(join(parts, ',')));
}

// A heap can fill the memory within a second, so growth by a quarter counts as much as time.
bool profile_is_stale(BeatClock::time_point now) {
  return now >= next_save || heap_in_use() >= heap_at_save + std::max(heap_at_save / 4, 32 * kMiB);
}

void save_profile(Thread& thread) {
  const guest::StoppedWorld stopped(process().world, thread);
  const auto start = BeatClock::now();
  heap_at_save = heap_in_use();
  process().fatal_signal = SIGKILL;  // any other end replaces this profile
  try {
    process().save_profile();
  } catch (const Error& error) {
    process().log.verbose(error.what());
  }
  process().fatal_signal = 0;
  constexpr int kRunningPerSaving = 20;
  const auto end = BeatClock::now();
  next_save = end + std::max<BeatClock::duration>(kBetweenSaves, kRunningPerSaving * (end - start));
}

}  // namespace

void start_heartbeat() {
  if (!has_heartbeat) {
    if (!process().save_profile && !process().log.progress().is_on()) return;
    has_heartbeat = true;
    next_save = BeatClock::now() + kBetweenSaves;
  }
  sigevent event{.sigev_value = {.sival_int = kNudgeValue},
                 .sigev_signo = kKnockSignal,
                 .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  int timer = 0;
  if (raw_syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0) return;
  heartbeat_timer = timer;
  const timespec period{0, std::chrono::nanoseconds(kBetweenBeats).count()};
  const itimerspec repeated{period, period};
  raw_syscall(SYS_timer_settime, timer, 0, &repeated);
}

void stop_heartbeat() {
  if (const auto timer = std::exchange(heartbeat_timer, std::nullopt)) raw_syscall(SYS_timer_delete, *timer);
}

void restart_heartbeat_in_child() {
  heartbeat_timer.reset();
  has_heartbeat = is_beating = false;
  start_heartbeat();
}

void check_heartbeat(Thread& thread) {
  if (!has_heartbeat) return;
  const auto now = BeatClock::now();
  if (now < next_beat.load(std::memory_order_relaxed) || is_ending() || shares_parents_memory()) return;
  next_beat = now + kBetweenBeats;
  thread.signal_pending = true;
}

bool beat_in_place(Thread& thread) {
  const Address pc = thread.regs.rip;
  while (thread.signal_pending && thread.regs.rip == pc) {
    if (!has_heartbeat || knocked || thread_signals().pending_count != 0 || sent_fault_signals() != 0)
      return false;
    deliver_pending_signals(thread);
  }
  return thread.regs.rip == pc;
}

void beat(Thread& thread) {
  if (!has_heartbeat || is_ending() || shares_parents_memory() || is_beating.exchange(true)) return;
  report::Progress& progress = process().log.progress();
  if (progress.is_due()) progress.show(progress_state());
  if (process().save_profile && profile_is_stale(BeatClock::now())) save_profile(thread);
  is_beating = false;
}

}  // namespace mylna::os
