#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/private_fd.h"

namespace mylna::gdbserver {

// This process's end of the rendezvous.
class Listener {
 public:
  bool open(std::string_view prefix);
  // For the child of a fork, which shares the socket with its parent.
  void close() { socket_.reset(); }
  // Returns only when no knock is on its way any more, for after an exec one would be fatal.
  void shut_down();
  int descriptor() const { return socket_.get(); }

  // The greeting of the next client of this user's, whose socket goes into `client`. Nothing if none waits.
  std::optional<std::string> accept(PrivateFd& client);

 private:
  PrivateFd socket_;
};

}  // namespace mylna::gdbserver
