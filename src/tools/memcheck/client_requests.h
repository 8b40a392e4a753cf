#pragma once

#include <optional>

#include "tool/tool.h"

namespace mylna::memcheck {

// Those of memcheck.h, and the allocator requests of valgrind.h. Nothing for any other.
std::optional<std::uint64_t> serve_client_request(guest::Thread& thread, const tool::ClientRequest& request);

enum class Marking : std::uint8_t { kNoAccess, kUndefined, kDefined, kDefinedIfAddressable };
void make_memory(guest::Thread& thread, Range range, Marking marking);

// The first byte that is unaddressable or has an undefined bit, or the range's end.
Address first_not_defined(guest::Thread& thread, Range range);

}  // namespace mylna::memcheck
