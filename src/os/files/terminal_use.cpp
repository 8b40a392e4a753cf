#include "os/files/terminal_use.h"

#include <linux/sched.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "guest/memory.h"
#include "os/tasks/task.h"

namespace mylna::os {
namespace {

bool ends_in_newline(Address bytes, std::uint64_t size) {
  return size != 0 && guest::read<char>(bytes + size - 1) == '\n';
}

bool gathers_whole_line(Address vectors, std::uint64_t count) {
  for (count = std::min<std::uint64_t>(count, UIO_MAXIOV); count != 0; --count) {
    const auto last = guest::read<iovec>(vectors + (count - 1) * sizeof(iovec));
    if (last && last->iov_len != 0) return ends_in_newline(address_of(last->iov_base), last->iov_len);
  }
  return false;
}

// The argument that holds the descriptor, if the call could use a terminal.
std::optional<int> terminal_argument(const Call& call) {
  switch (call.number) {
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendfile:
    case SYS_ioctl: return 0;
    case SYS_splice: return 2;
    default: return std::nullopt;
  }
}

bool starts_process(const Call& call) {
  switch (call.number) {
    case SYS_fork:
    case SYS_vfork:
    case SYS_execve:
    case SYS_execveat: return true;
    case SYS_clone: return (call.args[0] & CLONE_THREAD) == 0;
    case SYS_clone3: return (guest::read<std::uint64_t>(call.args[0]).value_or(0) & CLONE_THREAD) == 0;
    default: return false;
  }
}

}  // namespace

void TerminalUse::begin(const Call& call) {
  // Its parent has made way, and a pause would outlive the child.
  if (shares_parents_memory()) return;
  report::Progress& progress = process().log.progress();
  const bool starts = starts_process(call);
  const auto argument = terminal_argument(call);
  if (!starts && !(argument && isatty(static_cast<int>(call.args[*argument])) != 0)) return;
  pause_.emplace(progress);
  switch (call.number) {
    case SYS_ioctl: return;
    case SYS_read:  // it returns with the echo of a newline
    case SYS_readv: return progress.note_output(true);
    case SYS_write: return progress.note_output(ends_in_newline(call.args[1], call.args[2]));
    case SYS_writev:
    case SYS_pwritev2: return progress.note_output(gathers_whole_line(call.args[1], call.args[2]));
    default: return progress.note_output(false);
  }
}

}  // namespace mylna::os
