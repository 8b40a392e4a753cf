#pragma once

#include "os/signals/signals.h"

// A signal costs several times what it does natively, so a fast timer may have its next one ready whenever a
// handler returns. The thread then blocks the timer's signal for a while, as if it were not scheduled: the
// kernel merges the ticks and counts the overruns.
namespace mylna::os {

// The signal is about to be delivered.
void note_tick(const siginfo_t& info);
// set_host_mask_unless_pending on the way into or out of a handler. It may begin a respite.
bool open_mask_to_ticks(Thread& thread, SignalSet mask);
// The caller sets the host's mask afterwards.
void end_respite();
// Calls that could tell a postponed tick from a late one end the respite.
void end_respite_after(Thread& thread, const Call& call);
// Before an exec, which the postponed tick would otherwise restart for ever.
void drop_postponed_ticks();

}  // namespace mylna::os
