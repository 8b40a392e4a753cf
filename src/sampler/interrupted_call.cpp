#include "sampler/interrupted_call.h"

#include <linux/futex.h>
#include <linux/major.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <cerrno>

#include "sampler/proc.h"

namespace mylna::sampler {
namespace {

// Results inside the kernel, which only a tracer sees.
constexpr long kFirstRestartCode = 512;
constexpr long kRestartUnlessHandled = 514;
constexpr long kLastRestartCode = 516;
constexpr int kSyscallInstructionLength = 2;

long call_of(const user_regs_struct& registers) { return static_cast<long>(registers.orig_rax); }
long result_of(const user_regs_struct& registers) { return static_cast<long>(registers.rax); }

// Whether the call moves all of its bytes unless a signal comes.
bool transfers_all(pid_t thread, const user_regs_struct& registers) {
  struct stat file {};
  const auto find_file = [&] {
    return stat(proc::path(thread, "fd/" + std::to_string(static_cast<int>(registers.rdi))).c_str(), &file) ==
           0;
  };
  switch (call_of(registers)) {
    case SYS_write: return find_file() && !S_ISREG(file.st_mode);
    case SYS_read:
      return find_file() && S_ISCHR(file.st_mode) && major(file.st_rdev) == MEM_MAJOR &&
             minor(file.st_rdev) <= 9;
    case SYS_recvfrom: return registers.r10 == MSG_WAITALL && registers.r8 == 0;
    case SYS_sendto:
    case SYS_getrandom: return true;
    default: return false;
  }
}

}  // namespace

bool was_waiting(const user_regs_struct& registers) {
  const long error = -result_of(registers);
  switch (call_of(registers)) {
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_wait4:
    case SYS_waitid: return true;
    case SYS_futex: {
      const auto operation = registers.rsi & FUTEX_CMD_MASK;
      return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) && error != EAGAIN;
    }
    default:
      return call_of(registers) >= 0 &&
             (error == EINTR || (error >= kFirstRestartCode && error <= kLastRestartCode));
  }
}

void restart_failed_call(pid_t thread, user_regs_struct registers) {
  // close has done its work even when it fails.
  if (call_of(registers) < 0 || call_of(registers) == SYS_close || result_of(registers) != -EINTR) return;
  registers.rax = -kRestartUnlessHandled;
  ptrace(PTRACE_SETREGS, thread, nullptr, &registers);
}

std::optional<TransferRest> TransferRest::begin(pid_t thread, const user_regs_struct& registers) {
  user_regs_struct second = registers;
  auto& buffer = call_of(registers) == SYS_getrandom ? second.rdi : second.rsi;
  auto& size = call_of(registers) == SYS_getrandom ? second.rsi : second.rdx;
  if (result_of(registers) <= 0 || registers.rax >= size || !transfers_all(thread, registers))
    return std::nullopt;
  buffer += registers.rax;
  size -= registers.rax;
  second.rax = registers.orig_rax;
  second.rip -= kSyscallInstructionLength;
  if (ptrace(PTRACE_SETREGS, thread, nullptr, &second) != 0) return std::nullopt;
  return TransferRest(registers);
}

bool TransferRest::advance(pid_t thread, bool at_system_call) {
  if (at_system_call && !entered_) {
    entered_ = true;
    return false;
  }
  // Any other stop comes before the second call, which is then given up.
  user_regs_struct registers{};
  if (at_system_call && ptrace(PTRACE_GETREGS, thread, nullptr, &registers) == 0) {
    after_first_call_.rax += std::max(0L, result_of(registers));
  }
  ptrace(PTRACE_SETREGS, thread, nullptr, &after_first_call_);
  return true;
}

}  // namespace mylna::sampler
