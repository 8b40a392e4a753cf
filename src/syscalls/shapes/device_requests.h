#pragma once

#include "syscalls/argument.h"

namespace mylna::syscalls {

// The argument of an ioctl that has no row. Its number gives its size and direction, and for some requests it
// is known what else the driver stores.
extern const Shape kEncodedBuffer;

}  // namespace mylna::syscalls
