#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/private_fd.h"

// The framing and the encodings of gdb's remote protocol.
namespace mylna::gdbserver {

inline constexpr std::size_t kMaxPacketBytes = 0x20000;

std::string to_hex(std::span<const std::uint8_t> bytes);
std::string to_hex(std::string_view text);
std::optional<std::string> from_hex(std::string_view digits);
// Takes a hexadecimal number, and the separator after it, from the front. -1 is all ones.
std::uint64_t take_hex(std::string_view& text);

// gdb numbers signals in its own way.
int to_gdb_signal(int signal);
int from_gdb_signal(int signal);

class Connection {
 public:
  bool open(int socket);
  void close() { socket_.reset(); }
  int descriptor() const { return socket_.get(); }

  // Reads what has arrived, without waiting. False if the other end has gone.
  bool receive();
  std::optional<std::string> next_packet();
  // Whether gdb has asked to stop the program since the last call.
  bool take_interrupt();

  void send(std::string_view packet);
  void stop_acknowledging() { acknowledges_ = false; }

 private:
  PrivateFd socket_;
  std::string input_;
  bool acknowledges_ = true;
};

}  // namespace mylna::gdbserver
