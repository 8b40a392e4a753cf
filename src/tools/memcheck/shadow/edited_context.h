#pragma once

#include "guest/thread.h"

// A signal's handler may change the registers that it returns to. Its frame counts as defined, so that a
// crash report may print it, and the edits are found at the return. Both run with the thread's registers
// loaded.
namespace mylna::memcheck {

// What differs from `interrupted`, and the results of an instruction that the handler has stepped over.
void define_edited_registers(guest::Thread& thread, const guest::Registers& interrupted);
// The general registers for which the handler has stored undefined bits.
void load_undefined_edits(guest::Thread& thread, Range frame);

}  // namespace mylna::memcheck
