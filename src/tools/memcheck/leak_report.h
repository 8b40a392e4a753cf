#pragma once

#include "guest/thread.h"

namespace mylna::memcheck {

// The HEAP SUMMARY, and the leak check that the options ask for. The world must be stopped.
void report_heap_at_exit(guest::Thread& thread);

}  // namespace mylna::memcheck
