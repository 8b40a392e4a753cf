#pragma once

#include "ir/region.h"
#include "x86/stack_effect.h"

// Making a frame marks nothing, since dead stack is undefined already. That does not hold for a stack which
// the program has made of static, mapped or cleared memory, and whose bounds nobody tells. So once a thread
// has moved to such a one, all code marks what comes into the red zone as the stack grows.
namespace mylna::memcheck {

// The thread has just left one stack for another, where it stands at `sp`.
void note_stack_switch(guest::Thread& thread, Address sp);

void add_growth(ir::Region& region, ir::Block block, const x86::Instruction& instruction,
                x86::StackEffect effect);

}  // namespace mylna::memcheck
