#pragma once

#include "tool/tool.h"

namespace mylna::runtime {

// VALGRIND_NON_SIMD_CALL. The function is translated like any other, but its errors are not reported.
void begin_requested_call(guest::Thread& thread, const tool::ClientRequest& request);

}  // namespace mylna::runtime
