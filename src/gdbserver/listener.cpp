#include "gdbserver/listener.h"

#include <sys/socket.h>

#include <cerrno>

#include "gdbserver/rendezvous.h"

namespace mylna::gdbserver {
namespace {

// A byte at a time, since what follows the line is gdb's.
std::optional<std::string> read_greeting(int socket) {
  constexpr timeval kPatience{5, 0};
  setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &kPatience, sizeof kPatience);
  for (std::string line; line.size() < kMaxGreetingBytes;) {
    char byte = 0;
    const ssize_t got = recv(socket, &byte, 1, 0);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) break;
    if (byte == '\n') return line;
    line += byte;
  }
  return std::nullopt;
}

}  // namespace

bool Listener::open(std::string_view prefix) { return socket_.adopt(listen_for_clients(prefix)); }

void Listener::shut_down() {
  if (!socket_) return;
  shutdown(socket_.get(), SHUT_RD);
  for (PrivateFd client; accept(client);) {
  }
  close();
}

std::optional<std::string> Listener::accept(PrivateFd& client) {
  while (client.adopt(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC))) {
    if (!peer_of_same_user(client.get())) continue;
    if (auto greeting = read_greeting(client.get())) return greeting;
  }
  client.reset();
  return std::nullopt;
}

}  // namespace mylna::gdbserver
