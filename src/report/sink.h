#pragma once

#include <string>
#include <string_view>

#include "base/private_fd.h"
#include "options/options.h"

namespace mylna::report {

// Bytes to a descriptor, file or socket, by way of a descriptor that the guest cannot close.
class Sink {
 public:
  enum class Mode { kReplace, kAppend };

  // Both throw Error; `what` names the output in its message.
  void open(const options::Destination& destination, Mode mode, std::string_view what);
  void open_file(const std::string& path, Mode mode, std::string_view what);
  void close() { fd_.reset(); }

  // False, with errno set, if some of the bytes were not taken.
  bool write(std::string_view bytes) const;
  // Takes back the last `count` bytes, which only a file allows.
  bool unwrite(std::size_t count) const;

  bool is_open() const { return static_cast<bool>(fd_); }
  bool is_terminal() const;

 private:
  PrivateFd fd_;
  bool is_socket_ = false;
};

}  // namespace mylna::report
