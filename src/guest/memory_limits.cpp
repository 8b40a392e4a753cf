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
  std::uint64_t total = bytes;
  std::uint64_t data = bytes;
  for (const Mapping& mapping : space.within(kGuestSpace)) {
    // The main stack is mapped whole, where the kernel would grow it.
    if (kMainStackZone.contains(mapping.range.start)) continue;
    total += mapping.range.size();
    if (mapping.allows(PROT_WRITE) && !mapping.shared) data += mapping.range.size();
  }
  return total <= address_limit && (!is_data || data <= data_limit);
}

}  // namespace mylna::guest
