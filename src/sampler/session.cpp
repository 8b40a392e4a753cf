#include "sampler/session.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>

#include "base/error.h"
#include "debuginfo/remote_symbolizer.h"
#include "profile/ending.h"
#include "report/output_file.h"
#include "report/run_status.h"
#include "sampler/output.h"
#include "sampler/perf_source.h"
#include "sampler/ptrace_source.h"

namespace mylna::sampler {
namespace {

using options::SampleMethod;

constexpr Clock::time_point kForever = Clock::time_point::max();

Clock::time_point seconds_from_now(double seconds) {
  constexpr double kLongest = 1e9;
  return Clock::now() +
         std::chrono::duration_cast<Nanoseconds>(std::chrono::duration<double>(std::min(seconds, kLongest)));
}

// Called after the fork, so that the program inherits none of this.
Descriptor take_over_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2}) sigaddset(&signals, signal);
  const bool under_nohup = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  if (!under_nohup) sigaddset(&signals, SIGHUP);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

// Every thread costs descriptors.
void raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

class Session {
 public:
  Session(const options::Options& options, const report::Log& log)
      : options_(options),
        log_(log),
        target_(options.command.empty() ? Target::attach(options.sample.pid)
                                        : Target::launch(options.command)),
        signals_(take_over_signals()),
        path_(options.sample.out_file.expand(target_.pid())),
        facts_{.wall_clock = options.sample.clock == options::Clock::kWall,
               .executable = target_.executable()} {}

  int run() {
    report::secure_output(path_, "the profile");
    raise_descriptor_limit();
    if (target_.launched()) recording_.objects().preload(target_.executable());
    log_.info(fmt::format("mylna sample, a stack sampler\nCommand: {}\n", target_.command()));
    // The end of this thread is what lets tracees go.
    std::packaged_task<void()> sampling([this] { sample(); });
    std::future<void> sampled = sampling.get_future();
    std::thread(std::move(sampling)).join();
    try {
      sampled.get();
      target_.check_started();
      write_results();
    } catch (const Error& error) {
      remove_empty_profile();
      if (program_runs()) log_.print(fmt::format("{}; the program runs on", error.what()));
      wait_for_program();
      throw;
    }
    wait_for_program();
    return target_.launched() ? target_.wait_status() : 0;
  }

 private:
  bool program_runs() { return target_.launched() && !target_.held() && !target_.has_ended(); }
  void wait_for_program() {
    while (program_runs()) wait(kForever, {});
  }
  bool should_stop() { return asked_to_stop_ || target_.has_ended(); }

  void sample() {
    if (options_.sample.delay_seconds > 0) {
      target_.release();
      const Clock::time_point start = seconds_from_now(options_.sample.delay_seconds);
      while (Clock::now() < start && !should_stop()) wait(start, {});
      if (should_stop()) return;
    }
    std::unique_ptr<Source> source = start_source();
    facts_.method = source->method();
    facts_.period = source->period();
    facts_.start = std::chrono::system_clock::now();
    const Clock::time_point start = Clock::now();
    const double duration = options_.sample.duration_seconds;
    const Clock::time_point end = duration > 0 ? seconds_from_now(duration) : kForever;
    target_.release();
    for (auto due = source->collect(); Clock::now() < end && !should_stop(); due = source->collect()) {
      if (may_change_method_ && source->cuts_many_stacks()) {
        change_to_ptrace(source);
      } else {
        wait(std::min(due, end), source->descriptors());
      }
    }
    finish(*source);
    facts_.duration = Clock::now() - start;
  }

  void finish(Source& source) {
    source.stop();
    for (std::string& remark : source.remarks()) facts_.remarks.push_back(std::move(remark));
  }

  // At the same rate, so that all samples weigh the same.
  void change_to_ptrace(std::unique_ptr<Source>& source) {
    may_change_method_ = false;
    try {
      auto next = start_ptrace_source(target_, recording_, perf_rate(), false);
      finish(*std::exchange(source, std::move(next)));
      facts_.method += " and then, for its deep stacks, ptrace";
    } catch (const Error& error) {
      if (!target_.has_ended())
        facts_.remarks.push_back(fmt::format("Deep stacks need ptrace, but {}", error.what()));
    }
  }

  unsigned perf_rate() const { return options_.sample.rate != 0 ? options_.sample.rate : kDefaultPerfRate; }

  std::unique_ptr<Source> start_source() {
    const options::SampleOptions& wanted = options_.sample;
    std::string perf_refusal;
    if (wanted.method != SampleMethod::kPtrace && !facts_.wall_clock) {
      try {
        return start_perf_source(target_, recording_, perf_rate());
      } catch (const Error& error) {
        perf_refusal = fmt::format("perf events are not available: {}", error.what());
        if (wanted.method == SampleMethod::kPerf) throw Error(perf_refusal);
        facts_.remarks.push_back(perf_refusal);
      }
    }
    try {
      return start_ptrace_source(target_, recording_, wanted.rate != 0 ? wanted.rate : kDefaultPtraceRate,
                                 facts_.wall_clock);
    } catch (const Error& error) {
      if (perf_refusal.empty()) throw;
      throw Error(fmt::format("{}, and {}", error.what(), perf_refusal));
    }
  }

  // Returns at the deadline, at a signal, or when a descriptor is ready.
  void wait(Clock::time_point deadline, std::vector<pollfd> descriptors) {
    descriptors.push_back({signals_.get(), POLLIN, 0});
    descriptors.push_back({target_.end_descriptor(), POLLIN, 0});
    constexpr Nanoseconds kLongestWait = std::chrono::milliseconds(250);
    const timespec timeout{0, std::clamp<Nanoseconds>(deadline - Clock::now(), {}, kLongestWait).count()};
    ppoll(descriptors.data(), descriptors.size(), &timeout, nullptr);

    for (signalfd_siginfo info{}; read(signals_.get(), &info, sizeof info) == sizeof info;) {
      const auto signal = static_cast<int>(info.ssi_signo);
      if (signal == SIGCHLD) continue;
      asked_to_stop_ = asked_to_stop_ || (signal != SIGUSR1 && signal != SIGUSR2);
      // Whoever signals us means the program. The terminal's keys, and the program's signals to its own
      // group, have reached it already.
      const bool has_it = (info.ssi_code == SI_KERNEL && signal != SIGHUP) ||
                          static_cast<pid_t>(info.ssi_pid) == target_.pid();
      if (target_.launched() && !has_it && !target_.has_ended()) kill(target_.pid(), signal);
    }
  }

  void note_ending() {
    if (!target_.launched() || asked_to_stop_ || !target_.has_ended()) return;
    const int status = target_.wait_status();
    const profile::Ending ending{WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                                 WIFSIGNALED(status) ? WTERMSIG(status) : 0};
    if (!ending.is_normal()) facts_.ending = ending.line();
  }

  void remove_empty_profile() const {
    struct stat status {};
    if (lstat(path_.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
      unlink(path_.c_str());
  }

  void write_results() {
    if (facts_.method.empty()) {
      remove_empty_profile();
      report::note_in_run(report::RunEvent::kOutputLost);
      return log_.print("No profile was written: the run ended before --delay had passed.");
    }
    note_ending();
    debuginfo::RemoteSymbolizer symbolizer({.extra_debuginfo_path = options_.extra_debuginfo_path,
                                            .inlined_frames = options_.read_inline_info,
                                            .name_plt_stubs = true});
    const NamedStacks names(recording_, symbolizer);
    for (const std::string& shot : stack_shots(recording_, names, options_.sample.shots))
      log_.print(shot + '\n');
    report::write_output(path_, "the profile", gzipped_pprof(recording_, names, facts_));
    for (const std::string& line : summary_lines(recording_, facts_)) log_.info(line);
    log_.info(fmt::format("To see the profile: mylna-report {}", path_));
  }

  const options::Options& options_;
  const report::Log& log_;
  Target target_;
  Descriptor signals_;
  std::string path_;
  RunFacts facts_;
  Recording recording_;
  bool asked_to_stop_ = false;
  bool may_change_method_ = options_.sample.method == SampleMethod::kAuto;
};

}  // namespace

int run_session(const options::Options& options, const report::Log& log) {
  if (options.sample.clock == options::Clock::kWall && options.sample.method == SampleMethod::kPerf) {
    throw Error(
        "--clock=wall needs ptrace, since perf events do not sample a blocked thread; leave out "
        "--sample-method=perf");
  }
  return Session(options, log).run();
}

}  // namespace mylna::sampler
