#pragma once

#include <linux/openat2.h>

#include <optional>

#include "os/kernel.h"

namespace mylna::os {

// open, creat, openat and openat2, in openat2's terms.
struct OpenRequest {
  int directory;
  Address path;
  open_how how;
  bool is_openat2;

  // Nothing for another call, or one that the kernel will refuse unread.
  static std::optional<OpenRequest> of(const Call& call);
  bool has(std::uint64_t flag) const { return (how.flags & flag) != 0; }
  long perform(Thread& thread) const;
};

}  // namespace mylna::os
