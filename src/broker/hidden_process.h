#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "base/private_fd.h"

namespace mylna::broker {

// Whether this is a subreaper, or process 1.
bool adopts_orphans();

// A program that this process starts without being able to notice it: it is no child to wait for,
// sends no SIGCHLD, has its own session, and inherits one socket alone, as
// kSharedSocket. It begins with every signal blocked. Starting it copies no address space and
// runs no fork handler.
class HiddenProcess {
 public:
  HiddenProcess();
  ~HiddenProcess();

  // Gives our end of the socket to `socket`. If the program cannot be executed, that reads as EOF.
  bool start(std::vector<std::string> command, std::vector<std::string> environment, PrivateFd& socket);
  // After the socket was closed, at which the program must exit.
  void release();

 private:
  struct Launch;
  std::unique_ptr<Launch> launch_;
};

}  // namespace mylna::broker
