#pragma once

#include "os/kernel.h"

// Keeps the runtime's descriptors from the guest: to it they are closed.
namespace mylna::os {

bool names_private_descriptor(const Call& call);
long duplicate_descriptor(Thread& thread, const Call& call);
long close_descriptors(const Call& call);
long read_directory(Thread& thread, const Call& call);

}  // namespace mylna::os
