#pragma once

#include "tools/helgrind/thread_state.h"

namespace mylna::helgrind {

// Those of helgrind.h and drd.h, under either tool's name.
std::optional<std::uint64_t> serve_request(ThreadState& thread, const tool::ClientRequest& request);

}  // namespace mylna::helgrind
