#include "guest/memory_limits.h"

#include <sys/resource.h>

#include <atomic>

#include "guest/layout.h"

namespace mylna::guest {
namespace {

std::atomic<std::uint64_t> address_limit = RLIM_INFINITY, data_limit = RLIM_INFINITY;

}  // namespace

void set_memory_limit(int resource, std::uint64_t bytes) {
  (resource == RLIMIT_AS ? address_limit : data_limit) = bytes;
}

bool within_memory_limits(const AddressSpace& space, std::uint64_t bytes, bool is_data) {
  if (address_limit >= kGuestEnd && data_limit >= kGuestEnd) return true;
  const AddressSpace::Usage used = space.usage();
  return used.total + bytes <= address_limit && (!is_data || used.data + bytes <= data_limit);
}

}  // namespace mylna::guest
