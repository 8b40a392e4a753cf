// The way of every system call: checks, emulation or the real call, and effects.

#include <asm/prctl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include <cerrno>
#include <ctime>
#include <set>

#include "base/raw_syscall.h"
#include "guest/layout.h"
#include "guest/memory.h"
#include "os/confinement/confinement.h"
#include "os/confinement/limits.h"
#include "os/confinement/user_dispatch.h"
#include "os/files/descriptor_checks.h"
#include "os/files/descriptor_sets.h"
#include "os/files/descriptors.h"
#include "os/files/own_executable.h"
#include "os/files/proc_maps.h"
#include "os/files/proc_self.h"
#include "os/files/terminal_use.h"
#include "os/kernel.h"
#include "os/memory/mapping_records.h"
#include "os/memory/memory_advice.h"
#include "os/memory/memory_calls.h"
#include "os/memory/object_mappings.h"
#include "os/signals/held_signals.h"
#include "os/signals/knocked_calls.h"
#include "os/signals/signals.h"
#include "os/signals/timer_respite.h"
#include "os/tasks/clone.h"
#include "os/tasks/exec.h"
#include "os/tasks/heartbeat.h"
#include "os/tasks/task.h"
#include "os/tasks/termination.h"
#include "syscalls/kernel_abi.h"

namespace mylna::os {
namespace {

constexpr std::array kArgumentRegisters{x86::kRdi, x86::kRsi, x86::kRdx, x86::kR10, x86::kR8, x86::kR9};

class ToolObserver final : public syscalls::Observer {
 public:
  explicit ToolObserver(Thread& thread) : thread_(thread) {}

  bool copy_in(void* destination, Address source, std::size_t size) override {
    return guest::copy_in(destination, source, size);
  }
  std::optional<std::size_t> string_length(Address string) override { return guest::string_length(string); }
  void reads_argument(std::string_view call, std::string_view param, int index, int bytes) override {
    tool().on_register_read(thread_, {call, param}, kArgumentRegisters[index], bytes);
  }
  void reads(std::string_view call, std::string_view param, Range range) override {
    tool().on_memory_read(thread_, {call, param}, range);
  }
  void reads_string(std::string_view call, std::string_view param, Address string) override {
    const auto length = guest::string_length(string);
    const Address unreadable = length ? 0 : process().space.first_without({string, ~Address{0}}, PROT_READ);
    reads(call, param, {string, (length ? string + *length : unreadable) + 1});
  }
  void will_write(std::string_view call, std::string_view param, Range range) override {
    tool().on_memory_to_be_written(thread_, {call, param}, range);
  }
  void wrote(Range range) override { tool().on_memory_written(range.clipped_to(guest::kGuestSpace)); }
  void opened_fd(int fd) override {
    note_descriptor_number(fd);
    note_possible_maps_copy(fd);
    note_opened_descriptor(thread_, fd);
  }
  void closed_fd(int fd) override { note_closed_descriptor(thread_, fd); }

 private:
  Thread& thread_;
};

long arch_prctl(Thread& thread, const Call& call) {
  const std::uint64_t code = call.args[0];
  Address& base = code == ARCH_SET_FS || code == ARCH_GET_FS ? thread.regs.fs_base : thread.regs.gs_base;
  if (code == ARCH_GET_FS || code == ARCH_GET_GS) return guest::write(call.args[1], base) ? 0 : -EFAULT;
  if (code == ARCH_GET_CPUID) return 1;
  if (code != ARCH_SET_FS && code != ARCH_SET_GS) return -EINVAL;
  if (call.args[1] >= 128 * kTiB) return -EPERM;
  base = call.args[1];
  return 0;
}

long process_control(Thread& thread, const Call& call) {
  if (call.args[0] == PR_SET_SYSCALL_USER_DISPATCH) return set_user_dispatch(call);
  if (call.args[0] == PR_GET_TID_ADDRESS) return guest::write(call.args[1], task.clear_tid) ? 0 : -EFAULT;
  const long result = blocking_syscall(thread, call);
  if (result == 0 && call.args[0] == PR_SET_NAME) {
    std::array<char, 17> name{};
    prctl(PR_GET_NAME, name.data());
    thread.name = name.data();
  }
  return result;
}

// The guest's vDSO consists of system calls, which the real one answers here without entering the kernel.
std::optional<long> read_clock(const Call& call) {
  if (call.number == SYS_clock_gettime) {
    timespec now{};
    if (clock_gettime(static_cast<clockid_t>(call.args[0]), &now) != 0) return -errno;
    return guest::write(call.args[1], now) ? 0 : -EFAULT;
  }
  if (call.number == SYS_gettimeofday && call.args[0] != 0 && call.args[1] == 0) {
    timeval now{};
    gettimeofday(&now, nullptr);
    return guest::write(call.args[0], now) ? 0 : -EFAULT;
  }
  if (call.number == SYS_time && call.args[0] == 0) return time(nullptr);
  return std::nullopt;
}

void warn_once_of_unknown(std::uint64_t number) {
  static std::mutex mutex;
  static std::set<std::uint64_t> warned;
  const std::lock_guard lock(mutex);
  if (!warned.insert(number).second) return;
  process().log.info(fmt::format(
      "Warning: system call {} is unknown; it is passed on, and what it reads and writes is not checked.",
      static_cast<std::int64_t>(number)));
}

long perform(Thread& thread, const Call& call) {
  if (const auto result = syscall_while_ending(thread, call)) return *result;
  if (const auto result = attend_to_confinement(thread, call)) return *result;
  if (names_private_descriptor(call)) return -EBADF;
  const TerminalUse terminal_use(call);
  const auto& args = call.args;
  switch (call.number) {
    case SYS_mmap: return map_memory(args[0], args[1], args[2], args[3], args[4], args[5]);
    case SYS_munmap: return unmap_memory(args[0], args[1]);
    case SYS_mprotect:
    case SYS_pkey_mprotect: return protect_memory(call);
    case SYS_mremap: return remap_memory(args[0], args[1], args[2], args[3], args[4]);
    case SYS_madvise: return advise_memory(thread, call);
    case SYS_brk: return set_break(args[0]);
    case SYS_shmat: return attach_shared_memory(args[0], args[1], args[2]);
    case SYS_shmdt: return detach_shared_memory(args[0]);
    case SYS_io_setup: return set_up_async_io(args[0], args[1]);
    case SYS_io_destroy: return destroy_async_io(thread, call);
    case SYS_mlockall: return lock_all_memory(args[0]);
    case SYS_munlockall: stop_locking_new_mappings(); break;
    case SYS_getrlimit:
    case SYS_setrlimit:
    case SYS_prlimit64: return access_limit(thread, call);

    case SYS_rt_sigaction: return set_signal_action(call);
    case SYS_rt_sigprocmask: return set_signal_mask(thread, call);
    case SYS_rt_sigpending: return list_pending_signals(call);
    case SYS_kill:
    case SYS_rt_sigqueueinfo: return send_signal(thread, call);
    case SYS_signalfd:
    case SYS_signalfd4:
    case SYS_rt_tgsigqueueinfo:
    case SYS_timer_create: note_signal_routes(call); break;
    case SYS_sigaltstack: return set_alternate_stack(thread, args[0], args[1]);
    case SYS_rt_sigreturn: return return_from_signal(thread);
    case SYS_rt_sigsuspend:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_io_pgetevents:
    case SYS_io_uring_enter:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2: return wait_with_signal_mask(thread, call);

    case SYS_fork:
    case SYS_vfork:
    case SYS_clone:
    case SYS_clone3: return clone_task(thread, call);
    case SYS_execve:
    case SYS_execveat: return execute(thread, call);
    case SYS_exit: return exit_thread(thread, static_cast<int>(args[0]));
    case SYS_exit_group: return exit_process(thread, static_cast<int>(args[0]));
    case SYS_set_tid_address: return set_tid_address(thread, args[0]);
    case SYS_arch_prctl: return arch_prctl(thread, call);
    case SYS_prctl: return process_control(thread, call);
    // Both hand the kernel addresses of code that is never run there. Their users have a fallback.
    case SYS_rseq:
    case syscalls::kMapShadowStack: return -ENOSYS;

    case SYS_dup2:
    case SYS_dup3: return duplicate_descriptor(thread, call);
    case SYS_close_range: note_closed_range(thread, call); return close_descriptors(call);
    case SYS_truncate: return truncate_file(thread, call);
    case SYS_getdents64: return read_directory(thread, call);
    default: break;
  }
  if (const auto result = access_proc_self(thread, call)) return *result;
  if (kernel().vdso.contains(thread.regs.rip)) {
    if (const auto result = read_clock(call)) return *result;
  }
  if (!syscalls::is_known(call.number)) warn_once_of_unknown(call.number);
  return blocking_syscall(thread, call);
}

void trace(const Thread& thread, const Call& call, long result) {
  const auto& args = call.args;
  process().log.debug(fmt::format("thread {}: {}[{}]({:#x}, {:#x}, {:#x}, {:#x}, {:#x}, {:#x}) = {:#x}",
                                  thread.number, syscalls::name_of(call.number), call.number, args[0],
                                  args[1], args[2], args[3], args[4], args[5], result));
}

}  // namespace

Kernel& kernel() {
  static Kernel* const instance = new Kernel;
  return *instance;
}

long blocking_syscall(Thread& thread, const Call& call) {
  process().world.park(thread);
  const long result = syscall_despite_knocks(thread, call);
  process().world.unpark(thread);
  return result;
}

bool collect_completions(Thread& thread) {
  ToolObserver observer(thread);
  return syscalls::collect_completions(observer);
}

namespace {

// Returns false if the call must begin again.
bool try_syscall(Thread& thread, Address next_pc) {
  const Address pc = thread.regs.rip;
  Call call{static_cast<std::uint32_t>(thread.gpr(x86::kRax))};
  for (std::size_t index = 0; index < call.args.size(); ++index)
    call.args[index] = thread.gpr(kArgumentRegisters[index]);
  thread.regs.rip = next_pc;
  tool().on_register_read(thread, {"", "syscallno"}, x86::kRax, sizeof(int));
  if (dispatch_to_user(thread, call)) return true;
  cut_descriptor_sets(call);
  ToolObserver observer(thread);
  syscalls::Effects effects(call);
  effects.before(observer);
  tool().on_syscall(thread, {call.number, call.args});
  tool().on_kernel_enter(thread);
  const long result = check_descriptors(thread, call, perform(thread, call));
  invalidate_replaced_code();
  tool().on_kernel_leave(thread);
  if (process().options.trace_syscalls) trace(thread, call, result);
  if (result == kRestart) thread.regs.rip = pc;
  if (result == kRestart || result == kRegistersSet) return result != kRestart;
  end_respite_after(thread, call);
  tool().on_syscall_result(thread, {call.number, call.args}, result);
  effects.after(result, observer);
  finish_syscall(thread, result);
  return true;
}

}  // namespace

void handle_syscall(Thread& thread, Address next_pc) {
  thread.redirect(thread.regs.rip);
  check_heartbeat(thread);
  do {
    if (thread.signal_pending && !beat_in_place(thread)) return;
  } while (!try_syscall(thread, next_pc) && thread.signal_pending);
}

void finish_syscall(Thread& thread, long result) {
  thread.gpr(x86::kRax) = result;
  thread.gpr(x86::kRcx) = thread.regs.rip;
  thread.gpr(x86::kR11) = thread.regs.rflags;
  for (const x86::Gpr written : {x86::kRax, x86::kRcx, x86::kR11})
    tool().on_register_written(thread, written);
}

}  // namespace mylna::os
