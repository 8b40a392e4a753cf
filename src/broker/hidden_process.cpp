#include "broker/hidden_process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/address.h"
#include "base/raw_syscall.h"
#include "broker/services.h"

namespace mylna::broker {
namespace {

void close_from(int first) {
  if (raw_syscall(SYS_close_range, first, ~0U) == 0) return;
  rlimit limit{};
  raw_syscall(SYS_getrlimit, RLIMIT_NOFILE, &limit);
  for (rlim_t fd = first; fd < limit.rlim_max; ++fd) raw_syscall(SYS_close, fd);
}

std::vector<char*> pointer_list(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings[i].data();
  return pointers;
}

}  // namespace

bool adopts_orphans() {
  int subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &subreaper);
  return subreaper != 0 || getpid() == 1;
}

// execve turns any child into one that sends SIGCHLD. So a go-between, which has no exit signal and
// which wait() therefore ignores, starts the program and leaves it an orphan. Where the orphan would
// come back to this process, the go-between stays as its parent.
// The clones share the calling thread's TLS, so they make raw system calls, which leave errno alone.
struct HiddenProcess::Launch {
  using Stack = std::array<char, 32 * kKiB>;

  std::vector<std::string> command, environment;
  std::vector<char*> argv, envp;
  int socket = -1;
  bool go_between_stays = false;
  pid_t go_between = 0;
  alignas(16) Stack go_between_stack;
  alignas(16) Stack program_stack;

  static int run_go_between(void* argument) {
    auto& launch = *static_cast<Launch*>(argument);
    raw_syscall(SYS_setsid);
    rlimit limit{};
    raw_syscall(SYS_getrlimit, RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    raw_syscall(SYS_setrlimit, RLIMIT_NOFILE, &limit);
    raw_syscall(SYS_dup2, launch.socket, kSharedSocket);
    raw_syscall(SYS_fcntl, kSharedSocket, F_SETFD, 0);
    close_from(kSharedSocket + 1);
    for (int fd = 0; fd < kSharedSocket; ++fd) {
      raw_syscall(SYS_close, fd);
      raw_syscall(SYS_open, "/dev/null", O_RDWR);
    }
    clone(run_program, launch.program_stack.end(), CLONE_VM | CLONE_VFORK | SIGCHLD, &launch);
    close_from(0);
    if (launch.go_between_stays) raw_syscall(SYS_wait4, -1);
    return 0;
  }

  static int run_program(void* argument) {
    const auto& launch = *static_cast<Launch*>(argument);
    raw_syscall(SYS_execve, launch.argv.front(), launch.argv.data(), launch.envp.data());
    return 127;
  }

  void reap_go_between() {
    while (go_between > 0 && waitpid(go_between, nullptr, __WALL) < 0 && errno == EINTR) {
    }
    go_between = 0;
  }
};

HiddenProcess::HiddenProcess() = default;
HiddenProcess::~HiddenProcess() { release(); }

bool HiddenProcess::start(std::vector<std::string> command, std::vector<std::string> environment,
                          PrivateFd& socket) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
  if (!socket.adopt(ends[0])) {
    close(ends[1]);
    return false;
  }
  launch_ = std::make_unique_for_overwrite<Launch>();
  launch_->command = std::move(command);
  launch_->environment = std::move(environment);
  launch_->argv = pointer_list(launch_->command);
  launch_->envp = pointer_list(launch_->environment);
  launch_->socket = ends[1];
  launch_->go_between_stays = adopts_orphans();

  // No handler of ours may run in a clone. libc's own call would leave two signals unblocked.
  const std::uint64_t all_signals = ~std::uint64_t{0};
  std::uint64_t blocked_before = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, &blocked_before, sizeof all_signals);
  launch_->go_between =
      clone(Launch::run_go_between, launch_->go_between_stack.end(), CLONE_VM, launch_.get());
  const bool started = launch_->go_between > 0;
  close(ends[1]);
  if (!launch_->go_between_stays) launch_->reap_go_between();
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked_before, nullptr, sizeof all_signals);
  if (!started) socket.reset();
  return started;
}

void HiddenProcess::release() {
  if (launch_) launch_->reap_go_between();
  launch_.reset();
}

}  // namespace mylna::broker
