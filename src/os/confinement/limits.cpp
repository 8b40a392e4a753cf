#include "os/confinement/limits.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <mutex>

#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "guest/memory_limits.h"
#include "os/loader/main_stack.h"
#include "os/tasks/task.h"

namespace mylna::os {
namespace {

struct KeptLimit {
  int resource;
  std::optional<rlimit> guest;  // once it has set one
  rlimit host;
};
std::array<KeptLimit, 2> kept_limits{{{RLIMIT_AS}, {RLIMIT_DATA}}};

long exchange_kept_limit(KeptLimit& kept, Address wanted, Address old) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!kept.guest) raw_syscall(SYS_getrlimit, kept.resource, &kept.host);
  const rlimit current = kept.guest.value_or(kept.host);
  if (wanted != 0) {
    const auto limit = guest::read<rlimit>(wanted);
    if (!limit) return -EFAULT;
    if (limit->rlim_cur > limit->rlim_max) return -EINVAL;
    if (limit->rlim_max > current.rlim_max && geteuid() != 0) return -EPERM;
    kept.guest = limit;
    guest::set_memory_limit(kept.resource, limit->rlim_cur);
  }
  return old == 0 || guest::write(old, current) ? 0 : -EFAULT;
}

}  // namespace

long access_limit(Thread& thread, const Call& call) {
  const bool names_process = call.number == SYS_prlimit64;
  const auto pid = static_cast<int>(names_process ? call.args[0] : 0);
  const auto resource = static_cast<int>(call.args[names_process ? 1 : 0]);
  const Address wanted = names_process ? call.args[2] : call.number == SYS_setrlimit ? call.args[1] : 0;
  const Address old = names_process ? call.args[3] : call.number == SYS_getrlimit ? call.args[1] : 0;
  // A vfork child would change its parent's, and is about to exec.
  const bool is_ours = (pid == 0 || pid == getpid()) && !shares_parents_memory();
  for (KeptLimit& kept : kept_limits) {
    if (is_ours && kept.resource == resource) return exchange_kept_limit(kept, wanted, old);
  }
  const long result = blocking_syscall(thread, call);
  if (result == 0 && wanted != 0 && resource == RLIMIT_STACK) follow_stack_limit();
  return result;
}

void pass_on_memory_limits() {
  for (const KeptLimit& kept : kept_limits) {
    if (kept.guest) raw_syscall(SYS_setrlimit, kept.resource, &*kept.guest);
  }
}

std::vector<std::string> encoded_memory_limits() {
  std::vector<std::string> texts;
  for (const KeptLimit& kept : kept_limits) {
    if (kept.guest)
      texts.push_back(fmt::format("{} {} {}", kept.resource, kept.guest->rlim_cur, kept.guest->rlim_max));
  }
  return texts;
}

void inherit_memory_limit(const std::string& encoded) {
  int resource = -1;
  rlimit limit{};
  if (std::sscanf(encoded.c_str(), "%d %lu %lu", &resource, &limit.rlim_cur, &limit.rlim_max) != 3) return;
  for (KeptLimit& kept : kept_limits) {
    if (kept.resource != resource) continue;
    raw_syscall(SYS_getrlimit, resource, &kept.host);
    kept.guest = limit;
    guest::set_memory_limit(resource, limit.rlim_cur);
  }
}

void take_back_memory_limits() {
  for (const KeptLimit& kept : kept_limits) {
    if (!kept.guest || raw_syscall(SYS_setrlimit, kept.resource, &kept.host) == 0) continue;
    const rlimit highest{kept.guest->rlim_max, kept.guest->rlim_max};
    raw_syscall(SYS_setrlimit, kept.resource, &highest);
  }
}

}  // namespace mylna::os
