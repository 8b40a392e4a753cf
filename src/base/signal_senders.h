#pragma once

#include <sys/syscall.h>

#include <cstdint>

namespace mylna {

constexpr bool sends_signal(std::uint64_t system_call) {
  switch (system_call) {
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill:
    case SYS_rt_sigqueueinfo:
    case SYS_rt_tgsigqueueinfo:
    case SYS_pidfd_send_signal: return true;
    default: return false;
  }
}

}  // namespace mylna
