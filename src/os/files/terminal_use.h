#pragma once

#include <optional>

#include "os/kernel.h"

namespace mylna::os {

// Keeps the line of progress off the terminal during a system call that uses one or starts another process.
class TerminalUse {
 public:
  explicit TerminalUse(const Call& call) {
    if (process().log.progress().has_line()) [[unlikely]]
      begin(call);
  }

 private:
  void begin(const Call& call);

  std::optional<report::Progress::Pause> pause_;
};

}  // namespace mylna::os
