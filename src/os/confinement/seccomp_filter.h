#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <cstdint>
#include <span>
#include <vector>

#include "base/address.h"

// Classic BPF, as seccomp allows it.
namespace mylna::os {

using SeccompFilter = std::vector<sock_filter>;

// The filter's return value. The kernel must have accepted the filter.
std::uint32_t run_filter(const SeccompFilter& filter, const seccomp_data& data);

// Of the results of two filters, whether the first takes precedence.
bool is_stricter(std::uint32_t result, std::uint32_t other);

// The actions of a filter fall into two parts, and each of these allows what the other one decides.
// Logging, and asking a tracer or a listener, which only the kernel can do. Calls that are made at the
// addresses `exempt` are allowed.
SeccompFilter part_for_kernel(const SeccompFilter& filter, std::span<const Range> exempt);
// Killing, trapping and failing.
SeccompFilter refusing_part(const SeccompFilter& filter);

}  // namespace mylna::os
