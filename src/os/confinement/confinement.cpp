#include "os/confinement/confinement.h"

#include <linux/capability.h>
#include <linux/sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "base/own_limits.h"
#include "base/proc_files.h"
#include "base/raw_syscall.h"
#include "broker/broker.h"
#include "guest/memory.h"
#include "os/confinement/seccomp.h"
#include "os/tasks/task.h"
#include "report/run_status.h"

namespace mylna::os {
namespace {

struct RecordedLimit {
  int resource;
  std::atomic<rlim_t> hard = RLIM_INFINITY;

  rlimit as_guest_sees(rlimit real) const { return {real.rlim_cur, std::min<rlim_t>(real.rlim_max, hard)}; }
};
std::array<RecordedLimit, 2> recorded_limits{{{RLIMIT_NOFILE}, {RLIMIT_FSIZE}}};

// The first time, the process has one thread and has not been confined.
void secure_run() {
  static bool secured = false;
  if (secured) return;
  secured = true;
  broker::the_broker().start();
  hold_proc_folder();
  report::share_run_status();
}

void before_confinement() {
  secure_run();
  broker::the_broker().confine();
}

// Children that send no SIGCHLD, which only __WALL and __WCLONE wait for.
std::atomic<bool> has_clone_children;

// Any new task may be the last that a limit on processes allows.
void before_new_task(const Call& call) {
  constexpr std::uint64_t kNamespaces = CLONE_NEWNS | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;
  std::uint64_t flags = SIGCHLD | (call.number == SYS_vfork ? CLONE_VM : 0);
  if (call.number == SYS_clone) flags = call.args[0];
  if (call.number == SYS_clone3) {
    flags = guest::read<std::uint64_t>(call.args[0]).value_or(0) |
            guest::read<std::uint64_t>(call.args[0] + offsetof(clone_args, exit_signal)).value_or(0);
  }
  if ((flags & CLONE_THREAD) == 0 && (flags & CSIGNAL) != SIGCHLD) has_clone_children = true;
  (flags & kNamespaces) != 0 ? before_confinement() : secure_run();
  if ((flags & CLONE_VM) != 0 && (flags & CLONE_FILES) == 0) process().symbolizer.before_vfork();
}

// Where orphans fall to this process, the broker's parent is such a child. Tracees need no flag.
std::optional<long> wait_without_broker(Thread& thread, Call call) {
  std::uint64_t& flags = call.args[call.number == SYS_wait4 ? 2 : 3];
  if ((flags & __WALL) == 0 || has_clone_children || !broker::adopts_orphans()) return std::nullopt;
  flags &= ~std::uint64_t{__WALL | __WCLONE};
  return blocking_syscall(thread, call);
}

bool may_raise_hard_limits() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  raw_syscall(SYS_capget, &header, sets.data());
  return (sets[0].effective & CAP_TO_MASK(CAP_SYS_RESOURCE)) != 0;
}

long exchange_recorded_limit(RecordedLimit& recorded, Address wanted, Address old) {
  rlimit real{};
  raw_syscall(SYS_getrlimit, recorded.resource, &real);
  const rlimit present = recorded.as_guest_sees(real);
  if (wanted != 0) {
    const auto limit = guest::read<rlimit>(wanted);
    if (!limit) return -EFAULT;
    if (limit->rlim_cur > limit->rlim_max) return -EINVAL;
    if (limit->rlim_max > present.rlim_max && !may_raise_hard_limits()) return -EPERM;
    // A vfork child would change its parent's record, and is about to exec.
    const bool records = !shares_parents_memory();
    real = {limit->rlim_cur, records ? std::max(real.rlim_max, limit->rlim_max) : limit->rlim_max};
    if (const long result = raw_syscall(SYS_setrlimit, recorded.resource, &real); result != 0) return result;
    if (records) recorded.hard = limit->rlim_max;
    if (records && recorded.resource == RLIMIT_NOFILE) reserve_descriptors();
    if (recorded.resource == RLIMIT_FSIZE) note_file_size_limit();
  }
  return old == 0 || guest::write(old, present) ? 0 : -EFAULT;
}

std::optional<long> attend_to_limit(std::uint64_t resource, Address wanted, Address old) {
  if (wanted != 0 && (resource == RLIMIT_NPROC || resource == RLIMIT_FSIZE || resource == RLIMIT_CPU))
    before_confinement();
  for (RecordedLimit& recorded : recorded_limits) {
    if (recorded.resource == static_cast<int>(resource))
      return exchange_recorded_limit(recorded, wanted, old);
  }
  return std::nullopt;
}

}  // namespace

std::optional<long> attend_to_confinement(Thread& thread, const Call& call) {
  if (const auto refusal = apply_seccomp(thread, call)) return refusal;
  const auto& args = call.args;
  switch (call.number) {
    case SYS_fork:
    case SYS_vfork:
    case SYS_clone:
    case SYS_clone3: before_new_task(call); break;
    case SYS_wait4:
    case SYS_waitid: return wait_without_broker(thread, call);
    case SYS_getrlimit: return attend_to_limit(args[0], 0, args[1]);
    case SYS_setrlimit: return args[1] != 0 ? attend_to_limit(args[0], args[1], 0) : -EFAULT;
    case SYS_prlimit64:
      if (static_cast<int>(args[0]) != 0 && static_cast<int>(args[0]) != getpid()) break;
      return attend_to_limit(args[1], args[2], args[3]);
    case SYS_prctl:
      if (args[0] != PR_SET_CHILD_SUBREAPER && args[0] != PR_SET_SECCOMP && args[0] != PR_CAPBSET_DROP &&
          args[0] != PR_SET_SECUREBITS)
        break;
      [[fallthrough]];
    case SYS_seccomp: before_confinement(); return enter_seccomp(thread, call);
    case SYS_chroot:
    case SYS_pivot_root:
    case SYS_mount:
    case SYS_move_mount:
    case SYS_mount_setattr:
    case SYS_umount2:
    case SYS_unshare:
    case SYS_setns:
    case SYS_landlock_restrict_self:
    case SYS_capset:
    case SYS_setuid:
    case SYS_setreuid:
    case SYS_setresuid:
    case SYS_setfsuid:
    case SYS_setgid:
    case SYS_setregid:
    case SYS_setresgid:
    case SYS_setfsgid:
    case SYS_setgroups: before_confinement(); break;
    default: break;
  }
  return std::nullopt;
}

void enforce_hard_limits() {
  for (const RecordedLimit& recorded : recorded_limits) {
    if (recorded.hard == RLIM_INFINITY) continue;
    rlimit limit{};
    raw_syscall(SYS_getrlimit, recorded.resource, &limit);
    limit = recorded.as_guest_sees(limit);
    raw_syscall(SYS_setrlimit, recorded.resource, &limit);
  }
}

}  // namespace mylna::os
