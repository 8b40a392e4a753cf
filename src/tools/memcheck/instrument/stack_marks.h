#pragma once

#include "ir/region.h"
#include "x86/stack_effect.h"

// Dead stack is kept undefined, so making a frame costs nothing and dropping one is a few stores.
// The red zone is left alone until the next call or return, and cleared then only if it was written.
namespace mylna::memcheck {

void add_red_zone_note(ir::Sequence& code);

// Goes to `dead` if the memory is dead stack. For a store it also notes a write to the red zone.
void add_live_stack_check(ir::Sequence& code, ir::Value memory, bool is_store, ir::Value scratch,
                          ir::Label dead);

// Around an instruction that raises the stack pointer. `is_final` says that a call or return follows,
// before anything could read what is dropped.
void add_release(ir::Region& region, const x86::Instruction& instruction, x86::StackEffect effect,
                 bool is_final);
// Before a call or a return, or before the first final release on the way to one.
void add_red_zone_clearing(ir::Region& region, const x86::Instruction& instruction);

void mark_new_stack(Range stack);
// A mapping with MAP_STACK has been made, or any has gone.
void note_stack_mapping(Range range);
void forget_stack_mapping(Range range);
// The thread is about to end.
void retire_stack(guest::Thread& thread);
// For a release that the engine has seen.
void release_stack(guest::Thread& thread, Range range);

}  // namespace mylna::memcheck
