#include "os/tasks/handover.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>

#include "base/install_paths.h"
#include "base/raw_syscall.h"
#include "broker/broker.h"
#include "os/confinement/confinement.h"
#include "os/confinement/limits.h"
#include "os/confinement/seccomp.h"
#include "os/signals/signals.h"
#include "os/tasks/task.h"
#include "report/run_status.h"

namespace mylna::os {
namespace {

constexpr std::string_view kRunVariable = "MYLNA_EXEC_RUN=";
constexpr std::string_view kFilterVariable = "MYLNA_EXEC_SECCOMP=";
constexpr std::string_view kLimitVariable = "MYLNA_EXEC_LIMIT=";
constexpr std::string_view kProgramVariable = "MYLNA_EXEC_FILE=";

int handed_program = -1;

struct NativeExec {
  const Call& call;
  std::vector<SeccompFilter> filters = refusing_filters();
  long failure = 0;

  static int run(void* self) {
    auto& [call, filters, failure] = *static_cast<NativeExec*>(self);
    const auto& args = call.args;
    failure = enforce_filters(filters);
    if (failure == 0)
      failure = raw_syscall(static_cast<long>(call.number), args[0], args[1], args[2], args[3], args[4]);
    return 0;
  }
};

// Passes on the signals that other processes send; the terminal's reach the child by themselves.
int wait_for_successor(pid_t child) {
  const SignalSet all = ~SignalSet{0};
  raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, nullptr, sizeof all);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const timespec interval{0, 100'000'000};
    siginfo_t info{};
    if (raw_syscall(SYS_rt_sigtimedwait, &all, &info, &interval, sizeof all) > 0 && info.si_code <= 0)
      kill(child, info.si_signo);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::optional<std::string_view> reason_to_stay() {
  const options::Options& options = process().options;
  if (options.first_pid == getpid() &&
      (options.memcheck.xtree_leak || options.xtree_memory != options::XtreeMemory::kNone))
    return "a tree is written only when the program ends, and it has called exec";
  return report::reason_to_fail(options);
}

long execute_as_child(NativeExec& exec, std::string_view reason) {
  alignas(16) std::array<char, 32 * kKiB> stack;
  const pid_t child = clone(NativeExec::run, stack.end(), CLONE_VM | CLONE_VFORK | SIGCHLD, &exec);
  if (exec.failure != 0) {
    waitpid(child, nullptr, 0);
    return exec.failure;
  }
  const int failed = report::failure_status(process().options);
  process().log.print(fmt::format("The exit status will not be 0: {}", reason));
  if (child < 0) _exit(failed);
  raw_syscall(SYS_close_range, 0, ~0U);
  const int status = wait_for_successor(child);
  _exit(status != 0 ? status : failed);
}

}  // namespace

bool can_hand_over() {
  return !broker::the_broker().is_confined() || (access(libexec_path("mylna-runtime").c_str(), X_OK) == 0 &&
                                                 access("/proc/thread-self/exe", F_OK) == 0);
}

Handover::Handover(std::vector<std::string>& environment)
    : descriptors_{broker::the_broker().shared_socket(), report::share_run_status()} {
  const unsigned earlier_reports = shares_parents_memory() ? 0 : process().reporter.reports_left_by_process();
  environment.push_back(fmt::format("{}{} {} {:d} {}", kRunVariable, descriptors_[0], descriptors_[1],
                                    broker::the_broker().is_confined(), earlier_reports));
  for (const std::string& filter : encoded_filters())
    environment.push_back(std::string(kFilterVariable) + filter);
  for (const std::string& limit : encoded_memory_limits())
    environment.push_back(std::string(kLimitVariable) + limit);
  for (const int descriptor : descriptors_) fcntl(descriptor, F_SETFD, 0);
}

std::string Handover::pass_program(const std::string& link, std::vector<std::string>& environment) {
  program_ = open(link.c_str(), O_RDONLY);
  environment.push_back(fmt::format("{}{}", kProgramVariable, program_));
  return fmt::format("/proc/thread-self/fd/{}", program_);
}

void close_handed_program() {
  if (handed_program >= 0) close(std::exchange(handed_program, -1));
}

Handover::~Handover() {
  if (program_ >= 0) close(program_);
  for (const int descriptor : descriptors_) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

bool is_handover_variable(std::string_view variable) {
  return variable.starts_with(kRunVariable) || variable.starts_with(kFilterVariable) ||
         variable.starts_with(kLimitVariable) || variable.starts_with(kProgramVariable);
}

void take_over(std::string_view variable, options::Options& options) {
  if (!options.traced_child) return;
  if (variable.starts_with(kFilterVariable)) return inherit_filter(variable.substr(kFilterVariable.size()));
  if (variable.starts_with(kLimitVariable))
    return inherit_memory_limit(std::string(variable.substr(kLimitVariable.size())));
  if (variable.starts_with(kProgramVariable)) {
    std::from_chars(variable.data() + kProgramVariable.size(), variable.data() + variable.size(),
                    handed_program);
    return;
  }
  int socket = -1, status = -1, confined = 0;
  std::sscanf(std::string(variable.substr(kRunVariable.size())).c_str(), "%d %d %d %u", &socket, &status,
              &confined, &options.earlier_reports);
  broker::the_broker().inherit(socket, confined != 0);
  report::inherit_run_status(status);
}

void announce_native_exec(const std::string& path, bool was_to_be_followed) {
  const options::Options& options = process().options;
  const report::Log& log = process().log;
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) return;
  if (was_to_be_followed) {
    const std::string line =
        fmt::format("{} is not checked: --trace-children cannot follow {}", path,
                    can_hand_over() ? "a set-user-ID program, or one that mylna cannot load"
                                    : "an exec where mylna's own files or /proc are out of reach");
    options.strict ? log.print(line) : log.info(line);
  } else if (options.first_pid != getpid()) {
    report::note_in_run(report::RunEvent::kUnfollowedChild);
  } else if (!options.trace_children && !options.follows_own_exec) {
    log.info(fmt::format("The program has become {}, which is not checked: --trace-children=yes follows it",
                         path));
  }
}

long execute_natively(Thread& thread, const Call& call) {
  NativeExec exec{call};
  // Filters and hard limits cannot be taken back, so a failure that can be foreseen comes first.
  if (call.number == SYS_execve &&
      faccessat(AT_FDCWD, pointer_to<char>(call.args[0]), X_OK, AT_EACCESS) != 0 && errno == EACCES)
    return -EACCES;
  enforce_hard_limits();
  if (const auto reason = reason_to_stay()) return execute_as_child(exec, *reason);
  if (exec.filters.empty()) return blocking_syscall(thread, call);
  // Not blocking_syscall(), which may go back to the guest for a signal.
  process().world.park(thread);
  NativeExec::run(&exec);
  process().world.unpark(thread);
  return exec.failure;
}

}  // namespace mylna::os
