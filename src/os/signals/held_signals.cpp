#include "os/signals/held_signals.h"

#include <fmt/core.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/knock.h"
#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "os/debugger.h"
#include "os/tasks/task.h"

namespace mylna::os {
namespace {

SentFaults process_faults;
std::atomic<SignalSet> descriptor_faults;  // those in the mask of any signalfd
// Nothing in a queued signal or a timer's says where it was sent.
std::atomic<SignalSet> aimed_signals;

bool was_sent_to_thread(const siginfo_t& info) {
  if (info.si_code == SI_QUEUE || info.si_code == SI_TIMER)
    return (aimed_signals & signal_bit(info.si_signo)) != 0;
  constexpr SignalSet kOwnDoing = kFaultSignals | signal_bit(SIGSYS);
  return info.si_code == SI_TKILL || info.si_signo == SIGPIPE || info.si_signo == SIGXFSZ ||
         (info.si_code > 0 && (signal_bit(info.si_signo) & kOwnDoing) != 0);
}

SignalSet lowest_of(SignalSet set) { return set & -set; }

SignalSet faults_noticed_by(Thread& thread) {
  ThreadSignals& signals = counterpart_in(thread, thread_signals());
  return ~std::atomic_ref(signals.mask).load() | std::atomic_ref(signals.awaited).load();
}

siginfo_t nudge_with(SignalSet bit) {
  siginfo_t nudge{.si_signo = std::countr_zero(bit) + 1, .si_code = SI_QUEUE};
  nudge.si_int = kNudgeValue;
  return nudge;
}

void queue_for_thread(int tid, const siginfo_t& info) {
  raw_syscall(SYS_rt_tgsigqueueinfo, getpid(), tid, info.si_signo, &info);
}

void change_host_mask(int how, SignalSet set) {
  if (set != 0) raw_syscall(SYS_rt_sigprocmask, how, &set, nullptr, sizeof set);
}

// It allocates nothing, since the thread is parked.
bool reads_signal_descriptor(const Call& call) {
  if (call.number != SYS_read || descriptor_faults == 0 || call.args[2] < sizeof(signalfd_siginfo))
    return false;
  std::array<char, 48> link{}, target{};
  fmt::format_to(link.data(), "/proc/thread-self/fd/{}", static_cast<int>(call.args[0]));
  return readlink(link.data(), target.data(), target.size() - 1) > 0 &&
         std::string_view(target.data()) == "anon_inode:[signalfd]";
}

bool watches_descriptors(const Call& call) {
  switch (call.number) {
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2: return true;
    default: return false;
  }
}

signalfd_siginfo record_of(const siginfo_t& info) {
  signalfd_siginfo record{.ssi_signo = static_cast<std::uint32_t>(info.si_signo),
                          .ssi_errno = info.si_errno,
                          .ssi_code = info.si_code};
  if (info.si_code == SI_TIMER) {
    record.ssi_tid = info.si_timerid;
    record.ssi_overrun = info.si_overrun;
  } else {
    record.ssi_pid = info.si_pid;
    record.ssi_uid = info.si_uid;
  }
  record.ssi_int = info.si_int;
  record.ssi_ptr = address_of(info.si_ptr);
  return record;
}

// Makes the first of them the thread's own. Those that are ignored end here, or the call would restart for
// ever.
void claim_admitted(SignalSet admitted) {
  ThreadSignals& signals = thread_signals();
  while (const auto info = take_sent_fault(admitted)) {
    if ((*signals.actions)[info->si_signo].handler != SignalAction::kIgnore)
      return signals.sent_faults.put(*info);
  }
}

// A signalfd reads our own signals too.
long without_own_records(Thread& thread, Address records, long size) {
  long kept = 0;
  for (long offset = 0; offset < size; offset += sizeof(signalfd_siginfo)) {
    const auto record = guest::read<signalfd_siginfo>(records + offset).value_or(signalfd_siginfo{});
    siginfo_t info{.si_signo = static_cast<int>(record.ssi_signo), .si_code = record.ssi_code};
    info.si_pid = static_cast<pid_t>(record.ssi_pid);
    info.si_int = record.ssi_int;
    const bool is_own = is_knock(info) || is_nudge(info);
    if (const auto meant = signal_for_guest(thread, info)) {
      guest::write(records + kept, is_own ? record_of(*meant) : record);
      kept += sizeof record;
    }
  }
  return kept == 0 ? kRestart : kept;
}

}  // namespace

void SentFaults::put(const siginfo_t& info) {
  const SignalSet bit = signal_bit(info.si_signo);
  if ((std::atomic_ref(reserved_).fetch_or(bit) & bit) != 0) return;
  slot_of(bit) = info;
  std::atomic_ref(filled_) |= bit;
}

std::optional<siginfo_t> SentFaults::take(SignalSet wanted) {
  while (const SignalSet bit = lowest_of(set() & wanted)) {
    if ((std::atomic_ref(filled_).fetch_and(~bit) & bit) == 0) continue;
    const siginfo_t info = slot_of(bit);
    std::atomic_ref(reserved_) &= ~bit;
    return info;
  }
  return std::nullopt;
}

bool is_nudge(const siginfo_t& info) {
  // Past RLIMIT_SIGPENDING the kernel drops the details. A real signal would merge with the held one anyway.
  if (info.si_code == SI_USER && info.si_pid == 0)
    return (sent_fault_signals() & signal_bit(info.si_signo)) != 0;
  return (info.si_code == SI_QUEUE || info.si_code == SI_TIMER) && info.si_int == kNudgeValue;
}

SignalSet sent_fault_signals() {
  return thread_signals().sent_faults.set() | (shares_parents_memory() ? 0 : process_faults.set());
}

std::optional<siginfo_t> take_sent_fault(SignalSet wanted) {
  const auto own = thread_signals().sent_faults.take(wanted);
  return own || shares_parents_memory() ? own : process_faults.take(wanted);
}

std::optional<siginfo_t> signal_for_guest(Thread& thread, const siginfo_t& dequeued) {
  if (!is_knock(dequeued) && !is_nudge(dequeued)) return dequeued;
  if (is_knock(dequeued)) knocked = true;
  thread.signal_pending = true;
  return take_sent_fault(signal_bit(dequeued.si_signo));
}

void share_held_signals(Thread& thread) {
  ThreadSignals& signals = thread_signals();
  for (SignalSet rest = shares_parents_memory() ? 0 : signals.held(); rest != 0; rest &= rest - 1) {
    const SignalSet bit = lowest_of(rest);
    const auto info = signals.sent_faults.take(bit);
    if (!info) continue;
    if (was_sent_to_thread(*info)) {
      signals.sent_faults.put(*info);
      continue;
    }
    // A thread first says what it would notice and then looks here, so one side sees the other.
    process_faults.put(*info);
    process().world.for_each_thread([&](Thread& other) {
      if (&other != &thread && (faults_noticed_by(other) & bit) != 0)
        queue_for_thread(other.tid, nudge_with(bit));
    });
  }
}

// Only to its own id may a thread send a signal in another's name. That id also names its process.
void give_back_signal(const siginfo_t& info) {
  if (was_sent_to_thread(info)) return queue_for_thread(gettid(), info);
  raw_syscall(SYS_rt_sigqueueinfo, gettid(), info.si_signo, &info);
}

void give_back_sent_faults(SignalSet wanted) {
  while (const auto info = take_sent_fault(wanted)) give_back_signal(*info);
}

void stop_taking_signals() {
  block_every_signal();
  while (const auto info = thread_signals().sent_faults.take(kFaultSignals)) give_back_signal(*info);
}

void forget_process_signals() { process_faults = {}; }

long syscall_with_held_signals(Thread& thread, const Call& call) {
  ThreadSignals& signals = thread_signals();
  if ((signals.mask & kFaultSignals) == 0) return mylna_interruptible_syscall(&thread.signal_pending, &call);
  const bool reads_signals = reads_signal_descriptor(call);
  const SignalSet taken = reads_signals ? descriptor_faults.load()
                          : call.number == SYS_rt_sigtimedwait
                              ? guest::read<SignalSet>(call.args[0]).value_or(0)
                              : ~signals.effective_mask();
  const SignalSet awaited =
      (taken | (watches_descriptors(call) ? descriptor_faults.load() : 0)) & signals.mask & kFaultSignals;
  if (awaited == 0) return mylna_interruptible_syscall(&thread.signal_pending, &call);

  std::atomic_ref(signals.awaited) = awaited;
  // The kernel keeps one signal of a number and drops the next, so a held signal that went back to it could
  // be lost behind a nudge. It gets a nudge as a stand-in. Until that is unblocked, a fault would end the
  // process.
  const SignalSet held = sent_fault_signals() & awaited;
  change_host_mask(SIG_BLOCK, held);
  for (SignalSet rest = held; rest != 0; rest &= rest - 1)
    queue_for_thread(thread.tid, nudge_with(lowest_of(rest)));
  const long result = mylna_interruptible_syscall(&thread.signal_pending, &call);
  std::atomic_ref(signals.awaited).store(0, std::memory_order_relaxed);
  change_host_mask(SIG_UNBLOCK, held);
  if (result == -EINTR) claim_admitted(awaited & ~signals.effective_mask());
  return reads_signals && result > 0 ? without_own_records(thread, call.args[1], result) : result;
}

// The kernel offers a signal first to the thread whose id is named. If that is the sender, the signal is held
// before the call returns, and sigpending and its like are sure to see it.
long send_signal(Thread& thread, Call call) {
  const auto signal = static_cast<int>(call.args[1]);
  const int pid = getpid();
  if (static_cast<int>(call.args[0]) == pid && signal >= 1 && signal <= kSignalCount &&
      (signal_bit(signal) & kFaultSignals) != 0) {
    bool leader_takes_it = false;
    process().world.for_each_thread([&](Thread& each) {
      leader_takes_it |= each.tid == pid && (faults_noticed_by(each) & signal_bit(signal)) != 0;
    });
    if (!leader_takes_it) call.args[0] = thread.tid;
  }
  return blocking_syscall(thread, call);
}

void note_signal_routes(const Call& call) {
  int aimed = 0;
  if (call.number == SYS_signalfd || call.number == SYS_signalfd4) {
    descriptor_faults |= guest::read<SignalSet>(call.args[1]).value_or(0) & kFaultSignals;
  } else if (call.number == SYS_rt_tgsigqueueinfo) {
    aimed = static_cast<int>(call.args[2]);
  } else if (call.number == SYS_timer_create && call.args[1] != 0) {
    const auto event = guest::read<sigevent>(call.args[1]);
    if (event && event->sigev_notify == SIGEV_THREAD_ID) aimed = event->sigev_signo;
  }
  if (aimed >= 1 && aimed <= kSignalCount) aimed_signals |= signal_bit(aimed);
}

}  // namespace mylna::os
