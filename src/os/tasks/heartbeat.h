#pragma once

#include "os/kernel.h"

// What a long run does now and then: it shows its progress, and saves a heap profile against the OOM killer.
// If it needs neither, none of this costs anything.
//
// A thread is nudged by a timer on its own CPU time, which cuts no sleep short, and also looks at the clock
// before each system call.
namespace mylna::os {

// For the calling thread. A fork leaves the timer behind, so the child starts anew.
void start_heartbeat();
void stop_heartbeat();
void restart_heartbeat_in_child();

// Makes a signal pending for the thread if it is time for a beat.
void check_heartbeat(Thread& thread);
// Before a system call, which a way through the dispatcher would make the tools count twice. Returns false if
// more than a heartbeat is pending.
bool beat_in_place(Thread& thread);
// Between two instructions, with the extended state saved. It may stop the world.
void beat(Thread& thread);

}  // namespace mylna::os
