#include "sampler/ptrace_source.h"

#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <random>
#include <unordered_map>

#include "base/error.h"
#include "sampler/interrupted_call.h"
#include "sampler/watched_thread.h"

namespace mylna::sampler {
namespace {

// No PTRACE_O_EXITKILL: the program outlives a sampler that is killed.
constexpr long kTraceOptions = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                               PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD;
constexpr int kSystemCallStop = SIGTRAP | 0x80;

Registers in_dwarf_order(const user_regs_struct& r) {
  Registers registers;
  unsigned number = 0;
  for (const auto value : {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11,
                           r.r12, r.r13, r.r14, r.r15, r.rip}) {
    registers.set(number++, value);
  }
  return registers;
}

class PtraceSource final : public Source {
 public:
  PtraceSource(Target& target, const WatchedThread::Settings& settings)
      : target_(target), settings_(settings), before_exec_(target.held()) {
    // Threads of a traced thread are traced from their start, so this comes to an end.
    while (seize_new_threads()) {
    }
  }

  Clock::time_point collect() override {
    serve_stops();
    const Clock::time_point now = Clock::now();
    if (now < next_look_) return next_look_;
    for (auto& [tid, tracee] : tracees_) {
      if (tracee.rest) {
        tracee.watched.extend_last_look();
      } else if (!before_exec_ && !tracee.exiting && !tracee.interrupted && tracee.watched.look()) {
        tracee.interrupted = ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) == 0;
      }
    }
    // Uneven steps cannot fall into step with the program.
    const auto period = settings_.period.count();
    return next_look_ = now + Nanoseconds(period / 2 + random_() % period);
  }

  // Waits for the stops that were asked for, since their system calls need mending. A thread in
  // uninterruptible sleep may never stop, but then it has nothing to mend.
  void stop() override {
    stopping_ = true;
    for (const auto& [tid, tracee] : tracees_) {
      if (tracee.rest) ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
    }
    const Clock::time_point deadline = Clock::now() + std::chrono::seconds(2);
    while (true) {
      serve_stops();
      const bool waiting = std::any_of(tracees_.begin(), tracees_.end(), [&](const auto& entry) {
        return entry.second.rest || (entry.second.interrupted && Clock::now() < deadline);
      });
      if (!waiting) return;
      poll(nullptr, 0, 1);
    }
  }

  Nanoseconds period() const override { return settings_.period; }
  std::string method() const override { return "ptrace"; }

 private:
  struct Tracee {
    WatchedThread watched;
    bool interrupted = false;
    bool exiting = false;
    std::optional<TransferRest> rest;
  };

  bool seize_new_threads() {
    bool found = false;
    for (const pid_t process : target_.processes()) {
      for (const pid_t thread : proc::threads(process)) {
        if (tracees_.contains(thread)) continue;
        if (ptrace(PTRACE_SEIZE, thread, nullptr, kTraceOptions) == 0) {
          tracee_of(thread);
          found = true;
        } else if (process == target_.pid()) {
          refusal_ = errno;
        }
      }
      if (tracees_.empty()) throw_refusal();
    }
    return found;
  }

  [[noreturn]] void throw_refusal() const {
    if (const pid_t tracer = proc::status_number(target_.pid(), "TracerPid")) {
      throw Error(fmt::format("process {} is already traced by process {}", target_.pid(), tracer));
    }
    throw Error(fmt::format("process {} is not ours to trace: {} (see /proc/sys/kernel/yama/ptrace_scope)",
                            target_.pid(), std::strerror(refusal_)));
  }

  Tracee& tracee_of(pid_t thread) {
    if (const auto known = tracees_.find(thread); known != tracees_.end()) return known->second;
    const pid_t pid = proc::status_number(thread, "Tgid");
    std::shared_ptr<WatchedProcess>& process = processes_[pid];
    if (!process)
      process = std::make_shared<WatchedProcess>(WatchedProcess{CodeMap(settings_.recording.objects(), pid)});
    WatchedThread watched(settings_, process, pid, thread);
    watched.inherit(std::exchange(unseen_, {}));
    return tracees_.emplace(thread, Tracee{std::move(watched)}).first->second;
  }

  void forget(pid_t thread) {
    tracees_.erase(thread);
    processes_.erase(thread);
  }

  void serve_stops() {
    // Bounded, or a program that takes signals without pause would never be looked at.
    for (std::size_t left = tracees_.size() + 64; left > 0; --left) {
      int status = 0;
      const pid_t thread = waitpid(-1, &status, __WALL | WNOHANG);
      if (thread <= 0) return;
      if (WIFSTOPPED(status)) {
        serve_stop(thread, WSTOPSIG(status), status >> 16);
      } else {
        forget(thread);
        if (thread == target_.pid()) target_.set_wait_status(status);
      }
    }
  }

  void serve_stop(pid_t thread, int signal, int event) {
    if (event == PTRACE_EVENT_EXEC) {
      unsigned long former_id = 0;
      ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &former_id);
      if (former_id == static_cast<unsigned long>(thread) && !before_exec_)
        unseen_ += tracee_of(thread).watched.finish();
      forget(static_cast<pid_t>(former_id));
      forget(thread);
      before_exec_ = false;
    }
    Tracee& tracee = tracee_of(thread);
    if (event == PTRACE_EVENT_EXIT) {
      unseen_ += tracee.watched.finish();
      tracee.exiting = true;
    }
    const bool asked_for = std::exchange(tracee.interrupted, false);  // any stop ends an interrupt
    if (tracee.rest && tracee.rest->advance(thread, signal == kSystemCallStop)) tracee.rest.reset();

    const bool job_control = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
    const bool real_signal = event == 0 && signal != kSystemCallStop;
    user_regs_struct registers{};
    const bool alive = ptrace(PTRACE_GETREGS, thread, nullptr, &registers) == 0;
    tracee.watched.note_stop();
    if (alive && (event == PTRACE_EVENT_STOP || real_signal)) {
      if (asked_for)
        tracee.watched.look_at_stopped(in_dwarf_order(registers), job_control || was_waiting(registers));
      // Under ptrace even an ignored signal ends a call.
      if (!job_control) restart_failed_call(thread, registers);
      // If the sampler died during the second call, the count would be wrong. A process that is meant to
      // outlive the sampler gets the short count instead, which is at least true.
      if (!job_control && !real_signal && target_.launched() && !stopping_) {
        tracee.rest = TransferRest::begin(thread, registers);
      }
    }
    if (stopping_ && tracee.rest) ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
    const auto resume = job_control ? PTRACE_LISTEN : tracee.rest ? PTRACE_SYSCALL : PTRACE_CONT;
    ptrace(resume, thread, nullptr, static_cast<long>(real_signal ? signal : 0));
  }

  Target& target_;
  WatchedThread::Settings settings_;
  bool before_exec_;
  bool stopping_ = false;
  int refusal_ = ESRCH;
  Nanoseconds unseen_{};
  Clock::time_point next_look_;
  std::minstd_rand random_{static_cast<unsigned>(getpid())};
  std::unordered_map<pid_t, Tracee> tracees_;
  std::unordered_map<pid_t, std::shared_ptr<WatchedProcess>> processes_;
};

}  // namespace

std::unique_ptr<Source> start_ptrace_source(Target& target, Recording& recording, unsigned rate,
                                            bool wall_clock) {
  return std::make_unique<PtraceSource>(
      target, WatchedThread::Settings{recording, Nanoseconds(std::chrono::seconds(1)) / rate, wall_clock});
}

}  // namespace mylna::sampler
