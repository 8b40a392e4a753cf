#pragma once

#include <stdexcept>
#include <string>

namespace mylna {

// A failure that the user can act on. The program's main function prints the message, on one line
// behind the program's name, and exits with the status.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, int exit_status = 1)
      : std::runtime_error(message), exit_status_(exit_status) {}
  int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

}  // namespace mylna
