#include "os/tasks/exec.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.h"
#include "base/install_paths.h"
#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "options/parser.h"
#include "os/confinement/confinement.h"
#include "os/confinement/limits.h"
#include "os/debugger.h"
#include "os/files/own_executable.h"
#include "os/files/proc_self.h"
#include "os/loader/program.h"
#include "os/signals/held_signals.h"
#include "os/signals/signals.h"
#include "os/signals/timer_respite.h"
#include "os/tasks/handover.h"
#include "os/tasks/task.h"

namespace mylna::os {
namespace {

constexpr std::uint64_t kCheckOnly = 0x10000;  // AT_EXECVE_CHECK

std::optional<std::vector<std::string>> read_strings(Address list) {
  std::vector<std::string> strings;
  for (; list != 0; list += sizeof(Address)) {
    const auto pointer = guest::read<Address>(list);
    if (pointer == 0) break;
    auto text = pointer ? guest::read_string(*pointer) : std::nullopt;
    if (!text) return std::nullopt;
    strings.push_back(std::move(*text));
  }
  return strings;
}

std::vector<const char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  pointers.push_back(nullptr);
  return pointers;
}

std::string full_path(const Call& call, const std::string& path) {
  if (names_own_executable(path)) return executable_path();
  if (call.number == SYS_execve || path.starts_with('/') || static_cast<int>(call.args[0]) == AT_FDCWD) {
    return path.find('/') == std::string::npos ? "./" + path : path;
  }
  const std::string base = path_of_descriptor(static_cast<int>(call.args[0]));
  if (!path.empty()) return base + '/' + path;
  // A memory file or a deleted one has no path.
  return base.ends_with(" (deleted)")
             ? "/proc/thread-self/fd/" + std::to_string(static_cast<int>(call.args[0]))
             : base;
}

bool is_descriptor_link(const std::string& path) {
  const std::string_view folder = std::string_view(path).substr(0, path.rfind('/'));
  return folder == "/dev/fd" || (folder.starts_with("/proc/") && folder.ends_with("/fd"));
}

// What we cannot load is left to the kernel, which runs it or gives the right error.
bool can_follow(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || (status.st_mode & (S_ISUID | S_ISGID)) != 0) return false;
  try {
    const Program program = find_program({path}, {});
    // A script's interpreter needs the descriptor itself, and the kernel knows whether that stays open.
    const int flags =
        is_descriptor_link(path)
            ? fcntl(static_cast<int>(std::strtol(&path[path.rfind('/') + 1], nullptr, 10)), F_GETFD)
            : 0;
    return !program.is_bare_script && (program.executable == path || flags == 0);
  } catch (const Error&) {
    return false;
  }
}

// Following a program takes its path alone, so the kernel must have nothing to object to in the rest.
bool has_plain_flags(const Call& call, const std::string& given) {
  const auto flags = call.number == SYS_execve ? 0 : static_cast<unsigned>(call.args[4]);
  if ((flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW)) != 0) return false;
  if (given.empty()) return (flags & AT_EMPTY_PATH) != 0;
  struct stat status {};
  return (flags & AT_SYMLINK_NOFOLLOW) == 0 ||
         (fstatat(static_cast<int>(call.args[0]), given.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
          !S_ISLNK(status.st_mode));
}

long replace_process(Thread& thread, const Call& call, bool traced, bool limited = false) {
  const bool own_report = !shares_parents_memory();
  const ThreadSignals& signals = thread_signals();
  if (own_report) {
    process().world.stop(thread);
    if (debugger != nullptr) debugger->before_exec();
    tool().on_exec(thread);
    process().reporter.before_exec(traced);
  }
  // The new program inherits the mask and the ignored and pending signals, ours too.
  const SignalAction ignore{SignalAction::kIgnore};
  for (int signal = 1; signal <= kSignalCount; ++signal) {
    if ((signal_bit(signal) & kFaultSignals) != 0 &&
        (*signals.actions)[signal].handler == SignalAction::kIgnore) {
      raw_syscall(SYS_rt_sigaction, signal, &ignore, nullptr, sizeof(SignalSet));
    }
  }
  const bool released = own_report && release_memory_sharers(thread);
  if (limited) pass_on_memory_limits();
  if (traced) enforce_hard_limits();
  drop_postponed_ticks();
  const Call set_mask{SYS_rt_sigprocmask, {SIG_SETMASK, address_of(&signals.mask), 0, sizeof(SignalSet)}};
  long result = mylna_interruptible_syscall(&thread.signal_pending, &set_mask);
  if (result != kRestart) {
    give_back_sent_faults(signals.mask);
    result = traced ? blocking_syscall(thread, call) : execute_natively(thread, call);
  }
  if (limited) take_back_memory_limits();
  if (released) recall_memory_sharers(thread);

  raw_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &kFaultSignals, nullptr, sizeof(SignalSet));
  for (int signal = 1; signal <= kSignalCount; ++signal) {
    if ((signal_bit(signal) & kFaultSignals) != 0) install_host_action(signal, (*signals.actions)[signal]);
  }
  if (own_report) {
    process().reporter.exec_failed();
    if (debugger != nullptr) debugger->exec_failed();
    process().world.resume();
  }
  return result;
}

}  // namespace

long execute(Thread& thread, const Call& call) {
  const int first = call.number == SYS_execve ? 0 : 1;
  const auto given = guest::read_string(call.args[first]);
  if (!given) return -EFAULT;
  const std::string path = full_path(call, *given);
  // A search of PATH fails many times, and should not end the report each time.
  if (call.number == SYS_execve && raw_syscall(SYS_access, path.c_str(), F_OK) == -ENOENT) return -ENOENT;

  Call native = call;
  if (names_own_executable(*given) && has_plain_flags(call, *given))
    native.args[first] = address_of(path.c_str());
  if (call.number == SYS_execveat && (call.args[4] & kCheckOnly) != 0)
    return blocking_syscall(thread, native);

  bool was_to_be_followed = false;
  if (options::may_follow_exec(process().options) && has_plain_flags(call, *given)) {
    auto arguments = read_strings(call.args[first + 1]);
    auto environment = read_strings(call.args[first + 2]);
    if (!arguments || !environment) return -EFAULT;
    was_to_be_followed = options::follows_exec(process().options, path, *arguments);
    if (was_to_be_followed && can_hand_over() && can_follow(path)) {
      // Linux 6.14 and later can say whether the file is being written, or forbidden.
      const long verdict = raw_syscall(SYS_execveat, AT_FDCWD, path.c_str(), call.args[first + 1],
                                       call.args[first + 2], kCheckOnly);
      if (verdict == -ETXTBSY || verdict == -EACCES) return verdict;
      std::vector<std::string> command = options::child_arguments(process().options);
      command.insert(command.begin(), libexec_path("../../bin/mylna"));
      Handover handover(*environment);
      const bool is_nameless = is_descriptor_link(path) && debuginfo::ElfImage::open(path);
      command.push_back(is_nameless ? handover.pass_program(path, *environment) : path);
      if (!arguments->empty()) {
        environment->push_back(std::string(kExecNameVariable) + arguments->front());
        command.insert(command.end(), arguments->begin() + 1, arguments->end());
      }
      const auto argv = pointers_to(command);
      const auto envp = pointers_to(*environment);
      return replace_process(
          thread, {SYS_execve, {address_of(argv[0]), address_of(argv.data()), address_of(envp.data())}},
          true);
    }
  }
  // A hard limit cannot be taken back if the call fails.
  const bool may_succeed = given->empty() || raw_syscall(SYS_access, path.c_str(), X_OK) == 0;
  if (may_succeed) announce_native_exec(path, was_to_be_followed);
  return replace_process(thread, native, false, may_succeed);
}

}  // namespace mylna::os
