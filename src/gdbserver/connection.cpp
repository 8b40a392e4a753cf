#include "gdbserver/connection.h"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <numeric>

#include "gdbserver/rendezvous.h"

namespace mylna::gdbserver {
namespace {

constexpr int kUnknownGdbSignal = 143;
constexpr std::array kGdbSignals{
    0,  1,  2,  3,  4,  5,  6,  10, 8,  9,  30, 11, 31, 13, 14, 15, kUnknownGdbSignal,
    20, 19, 17, 18, 21, 22, 16, 24, 25, 26, 27, 28, 23, 32, 12, 77};

std::uint8_t checksum(std::string_view bytes) { return std::accumulate(bytes.begin(), bytes.end(), 0U); }

}  // namespace

int to_gdb_signal(int signal) {
  constexpr int kGdbSignal33 = 45, kGdbSignal64 = 78;
  return signal <= 32 ? kGdbSignals[signal] : signal == 64 ? kGdbSignal64 : signal - 33 + kGdbSignal33;
}

int from_gdb_signal(int signal) {
  for (int host = 1; host <= 64; ++host) {
    if (to_gdb_signal(host) == signal) return host;
  }
  return 0;
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  for (const std::uint8_t byte : bytes) digits += {kDigits[byte >> 4], kDigits[byte & 15]};
  return digits;
}

std::string to_hex(std::string_view text) {
  return to_hex(std::span(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
}

std::optional<std::string> from_hex(std::string_view digits) {
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    std::uint8_t byte = 0;
    if (std::from_chars(digits.data(), digits.data() + 2, byte, 16).ptr != digits.data() + 2) break;
    bytes += static_cast<char>(byte);
  }
  return digits.empty() ? std::optional(bytes) : std::nullopt;
}

std::uint64_t take_hex(std::string_view& text) {
  const bool negative = text.starts_with('-');
  std::uint64_t number = 0;
  const char* end = std::from_chars(text.begin() + (negative ? 1 : 0), text.end(), number, 16).ptr;
  text.remove_prefix(std::min<std::size_t>(end - text.begin() + 1, text.size()));
  return negative ? -number : number;
}

bool Connection::open(int socket) {
  input_.clear();
  acknowledges_ = true;
  return socket_.duplicate(socket);
}

bool Connection::receive() {
  std::array<char, 16384> piece;
  const ssize_t got = recv(socket_.get(), piece.data(), piece.size(), MSG_DONTWAIT);
  if (got < 0) return errno == EAGAIN || errno == EINTR;
  input_.append(piece.data(), got);
  return got > 0 && input_.size() <= 2 * kMaxPacketBytes;
}

std::optional<std::string> Connection::next_packet() {
  for (;;) {
    input_.erase(0, input_.find('$'));
    const std::size_t end = input_.find('#');
    if (end == std::string::npos || input_.size() < end + 3) return std::nullopt;
    std::string packet = input_.substr(1, end - 1);
    std::string_view sum = std::string_view(input_).substr(end + 1, 2);
    const bool intact = take_hex(sum) == checksum(packet);
    input_.erase(0, end + 3);
    if (acknowledges_) send_all(socket_.get(), intact ? "+" : "-");
    if (intact) return packet;
  }
}

bool Connection::take_interrupt() { return std::erase(input_, kInterruptByte) != 0; }

void Connection::send(std::string_view packet) {
  std::string escaped;
  for (const char byte : packet) {
    const bool special = byte == '$' || byte == '#' || byte == '}' || byte == '*';
    if (special) escaped += '}';
    escaped += static_cast<char>(special ? byte ^ 0x20 : byte);
  }
  send_all(socket_.get(), fmt::format("${}#{:02x}", escaped, checksum(escaped)));
}

}  // namespace mylna::gdbserver
