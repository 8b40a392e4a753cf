#pragma once

#include <csignal>

#include "os/kernel.h"

namespace mylna::os {

// Writes the guest's threads and memory to vgcore.PID, if the kernel would dump core for this signal. The
// kernel's own file would show the runtime. The world is stopped.
void write_core_file(Thread& thread, const siginfo_t& info);

}  // namespace mylna::os
