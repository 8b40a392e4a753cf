#pragma once

#include "guest/thread.h"

namespace mylna::runtime {

// Serves the request that the thread's rax points to. The thread is redirected, to `next_pc` in the end.
void handle_client_request(guest::Thread& thread, Address next_pc);

}  // namespace mylna::runtime
