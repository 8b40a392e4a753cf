#pragma once

#include "translate/translator.h"

// A program that sets the trap flag gets a SIGTRAP after each instruction. The processor's own flag would
// count our instructions too, so the dispatcher runs one of the guest's at a time.
namespace mylna::runtime {

// Raises the signal if a step is complete.
void finish_traced_step(guest::Thread& thread);
// Code for the instruction at the thread's rip, after which the thread comes back. Null if there is none.
x86::HostCode begin_traced_step(guest::Thread& thread, translate::Translator& translator);

}  // namespace mylna::runtime
