#pragma once

#include "syscalls/row.h"

namespace mylna::syscalls {

// A msghdr with its address, buffers and control messages.
extern const Shape kMessageIn, kMessageOut;
// An array of mmsghdr.
extern const Shape kMessagesIn, kMessagesOut;

}  // namespace mylna::syscalls
