#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/private_fd.h"

namespace mylna::debuginfo {

// Whole messages over a stream socket. A dead peer is a failure and raises no SIGPIPE.
class Channel {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  static constexpr Deadline kNever = Deadline::max();

  PrivateFd socket;

  bool send(std::string_view message, Deadline deadline);
  std::optional<std::string> receive(Deadline deadline);

 private:
  bool transfer(short direction, char* bytes, std::size_t size, Deadline deadline);
};

}  // namespace mylna::debuginfo
