#include "broker/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/address.h"

namespace mylna::broker {
namespace {

constexpr std::uint64_t kMaxMessageSize = 1 * kGiB;
constexpr std::size_t kMaxPacketSize = 16 * kKiB;

struct PacketHeader : msghdr {
  explicit PacketHeader(std::string_view bytes)
      : msghdr{}, part{const_cast<char*>(bytes.data()), bytes.size()} {
    msg_iov = &part;
    msg_iovlen = 1;
    msg_control = control.data();
    msg_controllen = control.size();
  }
  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
};

}  // namespace

// Not poll(), which fails under a descriptor limit of 0.
void Channel::set_patience(std::chrono::milliseconds patience) const {
  const timeval time{patience.count() / 1000, patience.count() % 1000 * 1000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket(), SOL_SOCKET, option, &time, sizeof time);
}

bool Channel::send(std::string_view message) const {
  constexpr std::size_t kLargestCopied = 64 * kKiB;
  const std::uint64_t size = message.size();
  std::string start(reinterpret_cast<const char*>(&size), sizeof size);
  if (size <= kLargestCopied) return send_bytes(start.append(message));
  return send_bytes(start) && send_bytes(message);
}

std::optional<std::string> Channel::receive() const {
  std::uint64_t size = 0;
  if (!receive_bytes(&size, sizeof size) || size > kMaxMessageSize) return std::nullopt;
  std::string message(size, '\0');
  if (!receive_bytes(message.data(), size)) return std::nullopt;
  return message;
}

bool Channel::send_bytes(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::send(socket(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent <= 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

bool Channel::receive_bytes(void* bytes, std::size_t size) const {
  for (std::size_t done = 0; done < size;) {
    const ssize_t got = TEMP_FAILURE_RETRY(recv(socket(), static_cast<char*>(bytes) + done, size - done, 0));
    if (got == 0) errno = EPIPE;
    if (got <= 0) return false;
    done += got;
  }
  return true;
}

bool Channel::send_packet(const Packet& packet) const {
  PacketHeader header(packet.bytes);
  cmsghdr* rights = CMSG_FIRSTHDR(&header);
  *rights = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &packet.descriptor, sizeof(int));
  if (packet.descriptor < 0) header.msg_controllen = 0;
  return TEMP_FAILURE_RETRY(sendmsg(socket(), &header, MSG_NOSIGNAL)) == std::ssize(packet.bytes);
}

std::optional<Channel::Packet> Channel::receive_packet() const {
  Packet packet{std::string(kMaxPacketSize, '\0')};
  PacketHeader header(packet.bytes);
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket(), &header, MSG_CMSG_CLOEXEC));
  if (size == 0) errno = EPIPE;
  if (size <= 0) return std::nullopt;
  packet.bytes.resize(size);
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&header); rights != nullptr && rights->cmsg_type == SCM_RIGHTS)
    std::memcpy(&packet.descriptor, CMSG_DATA(rights), sizeof(int));
  return packet;
}

}  // namespace mylna::broker
