#pragma once

#include "os/kernel.h"

// --track-fds and --modify-fds. Nothing here acts unless one of them is given.
namespace mylna::os {

// Before the guest starts.
void start_descriptor_checks();
// The result for the guest, of a call that has just given `result`.
long check_descriptors(Thread& thread, const Call& call, long result);
// Before a close_range.
void note_closed_range(Thread& thread, const Call& call);
void note_opened_descriptor(const Thread& thread, int fd);
void note_closed_descriptor(const Thread& thread, int fd);
void report_open_descriptors(Thread& thread);

}  // namespace mylna::os
