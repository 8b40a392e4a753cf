#pragma once

#include "os/kernel.h"

// Keeps the table of mappings, the translations and the tool in step with what the kernel has mapped.
namespace mylna::os {

inline constexpr std::uint64_t kHugePageSize = 2 * kMiB;

// Whether a fixed mapping can go there. The first refusal comes with a warning.
bool is_placeable(Address address, std::uint64_t size);

bool holds_code(Range range);
// Code, or a file's constants: translations may assume that it stays as it is.
bool is_relied_on(Range range);
// Comes before the address space's lock is taken: the translator takes the two the other way round.
void drop_code(Range range);
// Until the kernel has replaced the pages, another thread may translate the old code again.
void invalidate_after_call(Range range);
void invalidate_replaced_code();

// Under the address space's lock.
void record_mapping(const guest::Mapping& mapping);
void record_unmapping(Range range);

}  // namespace mylna::os
