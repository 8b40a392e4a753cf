#pragma once

#include <functional>

#include "os/kernel.h"

namespace mylna::os {

// Some files, io_uring's among them, refuse any address but the kernel's own choice, which is the top
// of the highest gap. This runs `map` with every gap above `end` filled. The world must be stopped.
long map_below(Address end, const std::function<long()>& map);

// The text of the real /proc/self/maps; empty if it cannot be read.
std::string read_host_maps(std::size_t expected_size = 0);

}  // namespace mylna::os
