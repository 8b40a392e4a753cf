#include "debuginfo/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "debuginfo/protocol.h"

namespace mylna::debuginfo {

bool Channel::send(std::string_view message, Deadline deadline) {
  const std::uint64_t size = message.size();
  std::string framed(reinterpret_cast<const char*>(&size), sizeof size);
  framed += message;
  return transfer(POLLOUT, framed.data(), framed.size(), deadline);
}

std::optional<std::string> Channel::receive(Deadline deadline) {
  std::uint64_t size = 0;
  if (!transfer(POLLIN, reinterpret_cast<char*>(&size), sizeof size, deadline) ||
      size > protocol::kMaxMessageSize) {
    return std::nullopt;
  }
  std::string message(size, '\0');
  if (!transfer(POLLIN, message.data(), size, deadline)) return std::nullopt;
  return message;
}

bool Channel::transfer(short direction, char* bytes, std::size_t size, Deadline deadline) {
  constexpr int kPollMilliseconds = 250;
  while (size > 0) {
    const ssize_t moved = direction == POLLIN
                              ? recv(socket.get(), bytes, size, MSG_DONTWAIT)
                              : ::send(socket.get(), bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (moved > 0) {
      bytes += moved;
      size -= moved;
      continue;
    }
    if (moved == 0 || (errno != EAGAIN && errno != EINTR) || std::chrono::steady_clock::now() > deadline)
      return false;
    pollfd ready{socket.get(), direction, 0};
    poll(&ready, 1, deadline == kNever ? -1 : kPollMilliseconds);
  }
  return true;
}

}  // namespace mylna::debuginfo
