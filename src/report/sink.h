#pragma once

#include <string>
#include <string_view>

#include "base/private_fd.h"
#include "options/options.h"

namespace mylna::report {

// Bytes to a descriptor, file or socket, by way of a descriptor that the guest cannot close. A failure
// makes the run fail.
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
  // If the guest has deleted the file, as `make clean` may, copies it back. Throws Error.
  void restore_if_deleted() const;

  bool is_open() const { return static_cast<bool>(fd_); }
  bool is_terminal() const;
  int descriptor() const { return fd_.get(); }

 private:
  PrivateFd fd_;
  std::string path_, what_;  // of a file that was opened by name
  bool is_socket_ = false;
  bool is_standard_error_ = false;
};

}  // namespace mylna::report
