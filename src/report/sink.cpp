#include "report/sink.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/own_limits.h"
#include "base/proc_files.h"
#include "base/raw_syscall.h"
#include "broker/broker.h"
#include "report/output_file.h"
#include "report/run_status.h"

namespace mylna::report {
namespace {

// The SIGPIPE would reach the program, which has written nothing.
ssize_t write_without_signal(int fd, std::string_view bytes) {
  static constexpr std::uint64_t kPipeSignal = 1 << (SIGPIPE - 1);
  std::uint64_t blocked = 0, pending = 0;
  raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &kPipeSignal, &blocked, sizeof blocked);
  const bool was_blocked = (blocked & kPipeSignal) != 0;
  if (was_blocked) raw_syscall(SYS_rt_sigpending, &pending, sizeof pending);
  const ssize_t count = ::write(fd, bytes.data(), bytes.size());
  if (count != std::ssize(bytes) && (pending & kPipeSignal) == 0) {
    const timespec at_once{};
    raw_syscall(SYS_rt_sigtimedwait, &kPipeSignal, nullptr, &at_once, sizeof kPipeSignal);
  }
  if (!was_blocked) raw_syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &kPipeSignal, nullptr, sizeof kPipeSignal);
  return count;
}

}  // namespace

void Sink::open(const options::Destination& destination, Mode mode, std::string_view what) {
  using Kind = options::Destination::Kind;
  close();
  is_socket_ = destination.kind == Kind::kSocket;
  is_standard_error_ = destination.kind == Kind::kFd && destination.fd == STDERR_FILENO;
  if (destination.kind == Kind::kFile) open_file(destination.file.expand(getpid()), mode, what);
  // A program may well be started with its standard error closed.
  if (destination.kind == Kind::kFd && !fd_.duplicate(destination.fd) && destination.fd != STDERR_FILENO) {
    throw Error(
        fmt::format("cannot write {} to descriptor {}: {}", what, destination.fd, std::strerror(errno)));
  }
  if (!is_socket_) return;
  const sockaddr_in peer{AF_INET, htons(destination.port), {htonl(destination.ipv4)}};
  if (fd_.adopt(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) &&
      connect(fd_.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) == 0) {
    return;
  }
  const char* const cause = std::strerror(errno);
  close();
  char address[INET_ADDRSTRLEN];
  inet_ntop(AF_INET, &peer.sin_addr, address, sizeof address);
  throw Error(fmt::format("cannot send {} to {}:{}: {}", what, address, destination.port, cause));
}

// Always appending lets the processes that share a file add to it without overwriting each other.
void Sink::open_file(const std::string& path, Mode mode, std::string_view what) {
  struct stat status {};
  if (!broker::the_broker().open_output(path, true, fd_) || fstat(fd_.get(), &status) != 0 ||
      (mode == Mode::kReplace && status.st_size != 0 && ftruncate(fd_.get(), 0) != 0)) {
    note_in_run(RunEvent::kOutputLost);
    throw Error(fmt::format("cannot write {} to '{}': {}", what, path, std::strerror(errno)));
  }
  is_socket_ = false;
  path_ = broker::names_own_descriptor(path) ? "" : path;
  what_ = what;
}

bool Sink::write(std::string_view bytes) const {
  const UnlimitedFileSize unlimited;
  while (!bytes.empty()) {
    const ssize_t count = is_socket_ ? send(fd_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)
                                     : write_without_signal(fd_.get(), bytes);
    if (count > 0) {
      bytes.remove_prefix(count);
    } else if (count < 0 && errno == EAGAIN) {  // the guest shares the file, and made it non-blocking
      pollfd waiting{fd_.get(), POLLOUT, 0};
      poll(&waiting, 1, -1);
    } else if (count == 0 || errno != EINTR) {
      // Nobody asked for a standard error that is closed, or whose reader has had enough.
      if (!is_standard_error_ || errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        note_in_run(RunEvent::kOutputLost);
      return false;
    }
  }
  return true;
}

bool Sink::unwrite(std::size_t count) const {
  struct stat status {};
  if (fstat(fd_.get(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  const off_t end = status.st_size - static_cast<off_t>(count);
  return ftruncate(fd_.get(), end) == 0 && lseek(fd_.get(), end, SEEK_SET) == end;
}

void Sink::restore_if_deleted() const {
  struct stat status {};
  if (path_.empty() || fstat(fd_.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink != 0)
    return;
  std::string bytes(status.st_size, '\0');
  const int reader = open_in_proc(fmt::format("thread-self/fd/{}", fd_.get()), O_RDONLY);
  const bool was_read = reader >= 0 && read(reader, bytes.data(), bytes.size()) == status.st_size;
  if (reader >= 0) ::close(reader);
  if (was_read) return write_output(path_, what_, bytes);
  note_in_run(RunEvent::kOutputLost);
  throw Error(fmt::format("cannot write {} to '{}': the file has been deleted", what_, path_));
}

bool Sink::is_terminal() const { return isatty(fd_.get()) != 0; }

}  // namespace mylna::report
