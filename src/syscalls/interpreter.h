#pragma once

// Turns a call's row into reports to an observer.

#include "syscalls/syscalls.h"

namespace mylna::syscalls {

void report_inputs(const Call& call, Effects::Saved& saved, Observer& observer);
void report_outputs(const Call& call, std::int64_t result, Effects::Saved& saved, Observer& observer);

}  // namespace mylna::syscalls
