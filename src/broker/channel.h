#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/private_fd.h"

namespace mylna::broker {

// Whole messages over a socket that another object owns. A dead peer is a failure and raises no SIGPIPE.
class Channel {
 public:
  explicit Channel(int socket) : number_(socket) {}
  explicit Channel(const PrivateFd& socket) : private_(&socket) {}

  // From now on it is a failure if the peer takes or gives nothing for so long.
  void set_patience(std::chrono::milliseconds patience) const;

  // For a stream socket.
  bool send(std::string_view message) const;
  std::optional<std::string> receive() const;

  // A short message that may carry a descriptor; -1 for none. The receiver owns the one that it gets.
  struct Packet {
    std::string bytes;
    int descriptor = -1;
  };
  bool send_packet(const Packet& packet) const;
  std::optional<Packet> receive_packet() const;

 private:
  int socket() const { return private_ != nullptr ? private_->get() : number_; }
  bool send_bytes(std::string_view bytes) const;
  bool receive_bytes(void* bytes, std::size_t size) const;

  int number_ = -1;
  const PrivateFd* private_ = nullptr;
};

}  // namespace mylna::broker
