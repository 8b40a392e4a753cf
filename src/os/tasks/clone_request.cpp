#include "os/tasks/clone_request.h"

#include <sys/syscall.h>

#include <cerrno>

#include "guest/memory.h"
#include "os/signals/signals.h"

namespace mylna::os {

long parse_clone(const Call& call, CloneRequest& request) {
  const auto& args = call.args;
  if (call.number == SYS_clone3) {
    if (args[1] < CLONE_ARGS_SIZE_VER0) return -EINVAL;
    if (args[1] > kPageSize) return -E2BIG;
    if (!guest::copy_in(static_cast<clone_args*>(&request), args[0], std::min(args[1], sizeof(clone_args))))
      return -EFAULT;
    for (Address later = args[0] + sizeof(clone_args); later < args[0] + args[1]; ++later) {
      const auto byte = guest::read<char>(later);
      if (byte != 0) return byte ? -E2BIG : -EFAULT;
    }
    if (request.has(CLONE_INTO_CGROUP) && args[1] < CLONE_ARGS_SIZE_VER2) return -EINVAL;
    if ((request.stack == 0) != (request.stack_size == 0) || request.exit_signal > kSignalCount)
      return -EINVAL;
    request.is_clone3 = true;
    request.sp = request.stack + request.stack_size;
  } else if (call.number == SYS_clone) {
    request.flags = static_cast<std::uint32_t>(args[0]) & ~CSIGNAL;
    request.exit_signal = args[0] & CSIGNAL;
    request.sp = args[1];
    request.pidfd = request.parent_tid = args[2];
    request.child_tid = args[3];
    request.tls = args[4];
  } else {
    request.flags = call.number == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0;
    request.exit_signal = SIGCHLD;
  }
  if ((request.has(CLONE_THREAD) && !request.has(CLONE_SIGHAND)) ||
      (request.has(CLONE_SIGHAND) && (!request.has(CLONE_VM) || request.has(CLONE_CLEAR_SIGHAND))))
    return -EINVAL;
  return 0;
}

bool CloneRequest::is_plain_thread() const {
  constexpr std::uint64_t kPlain = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                                   CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID |
                                   CLONE_CHILD_CLEARTID;
  // clone ignores what clone3 refuses.
  return has(CLONE_THREAD) && !has(~(is_clone3 ? kPlain : kPlain | CLONE_DETACHED)) && set_tid_size == 0 &&
         set_tid == 0 && (!is_clone3 || exit_signal == 0);
}

// clone is told only the top. A mapping is taken for the stack if it says so or has a guard page.
Range stack_bounds(const CloneRequest& request, Address parent_sp) {
  if (request.is_clone3) return {request.stack, request.sp};
  const auto mapping = process().space.find(request.sp - 1);
  if (!mapping || mapping->range.end - request.sp > 64 * kKiB) return {};
  // It may be an array on the parent's stack, with the parent's frames below it.
  if (mapping->range.contains(parent_sp)) return {};
  const auto below = process().space.find(mapping->range.start - 1);
  const bool guarded = below && below->protection == PROT_NONE && below->range.size() <= 64 * kKiB;
  return mapping->kind == guest::Mapping::Kind::kStack || guarded ? Range{mapping->range.start, request.sp}
                                                                  : Range{};
}

}  // namespace mylna::os
