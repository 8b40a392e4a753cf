#include "gdbserver/rendezvous.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <set>

#include "base/knock.h"

namespace mylna::gdbserver {
namespace {

// A prefix may be longer than a socket's name.
std::string name_stem(std::string_view prefix) {
  return fmt::format("mylna-vgdb-{}-{:x}-", geteuid(),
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
  const std::string stem = '@' + name_stem(prefix);
  std::set<int> pids;
  if (std::FILE* table = std::fopen("/proc/net/unix", "re")) {
    for (std::array<char, 512> line; std::fgets(line.data(), line.size(), table) != nullptr;) {
      if (const char* name = std::strstr(line.data(), stem.c_str()))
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

}  // namespace mylna::gdbserver
