#pragma once

#include "guest/address_space.h"

// The guest's own RLIMIT_AS and RLIMIT_DATA. The kernel would count the runtime's terabytes against them.
namespace mylna::guest {

// `resource` is one of the two.
void set_memory_limit(int resource, std::uint64_t bytes);

// Whether the guest may map `bytes` more. Data is what is private and writable.
bool within_memory_limits(const AddressSpace& space, std::uint64_t bytes, bool is_data);

}  // namespace mylna::guest
