#pragma once

#include "os/kernel.h"

// The calls that change the address space. We choose every address, so that each has a shadow.
// Results are the kernel's: minus errno for a failure.
namespace mylna::os {

long map_memory(Address address, std::uint64_t size, int protection, int flags, int fd, std::uint64_t offset);
long unmap_memory(Address address, std::uint64_t size);
long protect_memory(const Call& call);
long remap_memory(Address from, std::uint64_t old_size, std::uint64_t new_size, int flags, Address to);
void start_break();
long set_break(Address address);

}  // namespace mylna::os
