#pragma once

#include <linux/sched.h>

#include "os/kernel.h"

namespace mylna::os {

// fork, vfork, clone and clone3, in clone3's terms.
struct CloneRequest : clone_args {
  Address sp = 0;  // 0: the caller's
  bool is_clone3 = false;

  bool has(std::uint64_t flag) const { return (flags & flag) != 0; }
  // Whether a thread of the host's C library can stand for it.
  bool is_plain_thread() const;
};

// 0, or minus errno.
long parse_clone(const Call& call, CloneRequest& request);
// The child's stack, or nothing if its extent cannot be known.
Range stack_bounds(const CloneRequest& request, Address parent_sp);

}  // namespace mylna::os
