#pragma once

#include "syscalls/argument.h"

namespace mylna::syscalls {

// A bpf_attr and what it points to. The fields that a command uses vary with the kernel, so the struct itself
// need only be addressable.
extern const Shape kBpfAttributes;

}  // namespace mylna::syscalls
