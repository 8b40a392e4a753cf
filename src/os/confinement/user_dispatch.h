#pragma once

#include "os/kernel.h"

// System call user dispatch, by which emulators such as Wine catch the calls of foreign code. The kernel
// would see the runtime's address for every call.
namespace mylna::os {

struct UserDispatch {
  bool enabled;
  // Of the addresses whose calls go through. They may wrap around.
  Address start;
  std::uint64_t size;
  Address selector;
};

// PR_SET_SYSCALL_USER_DISPATCH.
long set_user_dispatch(const Call& call);
// Returns whether the call, which the thread's rip lies behind, has become a signal.
bool dispatch_to_user(Thread& thread, const Call& call);

}  // namespace mylna::os
