#pragma once

#include <optional>

#include "os/kernel.h"

// /proc/self/maps and smaps without the runtime's lines. The guest reads a copy in a memory file.
namespace mylna::os {

// Replaces the real file at `fd`, which has just been opened, with a copy.
void hide_runtime_mappings(int fd, bool closes_on_exec);
// `fd` is new, and may be a duplicate of a copy.
void note_possible_maps_copy(int fd);
// A read from the start of such a copy renews it first. Has a result only for an ioctl on one.
std::optional<long> access_maps_copy(const Call& call);

}  // namespace mylna::os
