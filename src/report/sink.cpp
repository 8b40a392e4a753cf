#include "report/sink.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace mylna::report {

void Sink::open(const options::Destination& destination, Mode mode, std::string_view what) {
  using Kind = options::Destination::Kind;
  close();
  is_socket_ = destination.kind == Kind::kSocket;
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
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_APPEND | (mode == Mode::kReplace ? O_TRUNC : 0);
  const int fd = ::open(path.c_str(), flags, 0666);
  if (fd < 0 || !fd_.adopt(fd)) {
    throw Error(fmt::format("cannot write {} to '{}': {}", what, path, std::strerror(errno)));
  }
  is_socket_ = false;
}

bool Sink::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = is_socket_ ? send(fd_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)
                                     : ::write(fd_.get(), bytes.data(), bytes.size());
    if (count > 0) {
      bytes.remove_prefix(count);
    } else if (count < 0 && errno == EAGAIN) {  // the guest shares the file, and made it non-blocking
      pollfd waiting{fd_.get(), POLLOUT, 0};
      poll(&waiting, 1, -1);
    } else if (count == 0 || errno != EINTR) {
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

bool Sink::is_terminal() const { return isatty(fd_.get()) != 0; }

}  // namespace mylna::report
