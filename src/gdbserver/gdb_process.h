#pragma once

#include <span>
#include <string>

#include "base/private_fd.h"

namespace mylna::gdbserver {

// The gdb that --gdb starts on the program's terminal. It is no child that the guest could wait for.
class GdbProcess {
 public:
  // Throws Error. `vgdb_command` is a shell command that reaches this process.
  void start(const std::string& vgdb_command, std::span<const char* const> environment);
  // Reads as closed once gdb has ended; -1 if none was started.
  int descriptor() const { return alive_.get(); }
  // Else the shell would take the terminal back from under it.
  void wait();
  void forget() { alive_.reset(); }

 private:
  PrivateFd alive_;
};

}  // namespace mylna::gdbserver
