#pragma once

#include "guest/thread.h"

// An access to unmapped memory is an error unless the program meant it: a null check left to the processor,
// or memory that is mapped on demand. Only what the signal's handler does tells those from a crash, so the
// report waits for that.
namespace mylna::memcheck {

// The instruction at the thread's rip has faulted on `address`.
void note_access_fault(guest::Thread& thread, Address address, bool has_handler);

// `frame` is where the signal's frame starts. After the return, the thread has the registers that it goes on
// with.
void note_handler_entered(guest::Thread& thread, Address frame);
void note_handler_returned(guest::Thread& thread, Address frame);

// These report the thread's waiting fault: if it has jumped out of the handler; if it has, or the system call
// that it is about to make is what a crash handler ends with; in any case.
void report_abandoned_fault(guest::Thread& thread);
void report_fault_before_call(guest::Thread& thread);
void report_waiting_fault(guest::Thread& thread);

}  // namespace mylna::memcheck
