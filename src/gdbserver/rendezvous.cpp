#include "gdbserver/rendezvous.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <set>

#include "base/error.h"
#include "base/knock.h"

namespace mylna::gdbserver {
namespace {

// Process ids mean something only within their namespace, and several of those may share the sockets' names.
// A prefix may be longer than such a name.
std::string name_stem(std::string_view prefix) {
  struct stat ids {};
  stat("/proc/thread-self/ns/pid", &ids);
  return fmt::format("mylna-vgdb-{}-{:x}-{:x}-", geteuid(), ids.st_ino,
                     prefix.empty() ? 0 : std::hash<std::string_view>()(prefix));
}

int open_socket(int pid, std::string_view prefix, int flags, int (*join)(int, const sockaddr*, socklen_t)) {
  const std::string name = name_stem(prefix) + std::to_string(pid);
  sockaddr_un address{AF_UNIX};
  name.copy(&address.sun_path[1], name.size());
  const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
  const socklen_t size = offsetof(sockaddr_un, sun_path) + 1 + name.size();
  if (fd < 0 || join(fd, reinterpret_cast<const sockaddr*>(&address), size) == 0) return fd;
  const int cause = errno;
  close(fd);
  errno = cause;
  return -1;
}

}  // namespace

int listen_for_clients(std::string_view prefix) {
  const int fd = open_socket(getpid(), prefix, SOCK_NONBLOCK, bind);
  if (fd >= 0) listen(fd, SOMAXCONN);
  return fd;
}

int connect_to_process(int pid, std::string_view prefix) {
  const int fd = open_socket(pid, prefix, 0, connect);
  if (fd < 0 || peer_of_same_user(fd) == pid) return fd;
  close(fd);
  errno = EACCES;
  return -1;
}

std::vector<int> listening_processes(std::string_view prefix) {
  // The table's flags. A socket has its name a moment before it accepts connections.
  constexpr const char* kListening = " 00010000 0001 ";
  const std::string stem = '@' + name_stem(prefix);
  std::set<int> pids;
  if (std::FILE* table = std::fopen("/proc/net/unix", "re")) {
    for (std::array<char, 512> line; std::fgets(line.data(), line.size(), table) != nullptr;) {
      const char* name = std::strstr(line.data(), stem.c_str());
      if (name != nullptr && std::strstr(line.data(), kListening) != nullptr)
        pids.insert(std::atoi(name + stem.size()));
    }
    std::fclose(table);
  }
  return {pids.begin(), pids.end()};
}

std::optional<int> peer_of_same_user(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid())
    return std::nullopt;
  return peer.pid;
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

void knock(int pid) { sigqueue(pid, kKnockSignal, {.sival_int = kKnockValue}); }

Contact greet(int pid, std::string_view prefix, int timeout_seconds, std::string line) {
  if (line.size() >= kMaxGreetingBytes)
    throw Error(fmt::format("a command may have {} bytes", kMaxGreetingBytes));
  std::replace(line.begin(), line.end(), '\n', ' ');
  const int socket = connect_to_process(pid, prefix);
  if (socket < 0) throw Error(fmt::format("cannot reach process {}: {}", pid, std::strerror(errno)));
  // First, since the process waits only so long for it.
  send_all(socket, line + '\n');
  knock(pid);
  pollfd answer{socket, POLLIN};
  for (int seconds = 1; poll(&answer, 1, kKnockIntervalMs) == 0; ++seconds) {
    if (seconds == timeout_seconds) throw Error(fmt::format("process {} does not answer", pid));
    knock(pid);
  }
  char verdict = 0;
  return {socket, read(socket, &verdict, 1) == 1 ? verdict : '\0'};
}

std::string command_line_of(int pid) {
  std::array<char, 256> line{};
  const int fd = open(fmt::format("/proc/{}/cmdline", pid).c_str(), O_RDONLY);
  const ssize_t size = std::max<ssize_t>(read(fd, line.data(), line.size()), 0);
  close(fd);
  std::replace_if(
      line.begin(), line.end(), [](unsigned char byte) { return byte < ' '; }, ' ');
  return {line.data(), static_cast<std::size_t>(size)};
}

}  // namespace mylna::gdbserver
