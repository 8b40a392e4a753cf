#pragma once

#include <optional>

#include "guest/thread.h"

namespace mylna::runtime {

// The request that the thread's rax points to. Nothing if the default result stands.
std::optional<std::uint64_t> handle_client_request(guest::Thread& thread);

}  // namespace mylna::runtime
