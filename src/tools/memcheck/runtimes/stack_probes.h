#pragma once

#include "guest/thread.h"
#include "x86/instruction.h"

// A probe touches the stack a page or more ahead, to meet an overflow early. It leaves the shadow alone, so
// reading back what one has stored is still an error.
namespace mylna::memcheck {

// For an access below the stack pointer, by the instruction at the thread's rip.
bool is_stack_probe(guest::Thread& thread, Address address);

// Whether it needs no check at all. A JVM runs one in every method.
bool is_generated_stack_probe(const x86::Instruction& instruction);

}  // namespace mylna::memcheck
