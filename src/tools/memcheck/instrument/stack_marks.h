#pragma once

#include <functional>

#include "tool/block_builder.h"
#include "x86/stack_effect.h"

// Dead stack is kept undefined, so making a frame costs nothing and dropping one is a few stores.
// The red zone is left alone until the next call or return, and cleared then only if it was written.
namespace mylna::memcheck {

// `size` bytes from rsp + `offset`. It leaves the flags alone.
void emit_undefine(tool::BlockBuilder& block, int offset, int size);
void emit_red_zone_note(tool::BlockBuilder& block);

// Goes on only if the memory is not dead stack; `fail(condition)` emits the branch for when it is.
// For a store it also notes a write to the red zone. `scratch` is spilled.
void emit_live_stack_check(tool::BlockBuilder& block, const x86::Mem& memory, bool is_store, x86::Gpr scratch,
                           const std::function<void(x86::Condition)>& fail);

// Around an instruction that raises the stack pointer. `is_final` says that a call or return follows,
// before anything could read what is dropped.
void emit_before_release(tool::BlockBuilder& block, const x86::Instruction& instruction,
                         x86::StackEffect effect);
void emit_after_release(tool::BlockBuilder& block, const x86::Instruction& instruction,
                        x86::StackEffect effect, bool is_final);
// Before a call or a return, or before the first final release on the way to one.
void emit_red_zone_clearing(tool::BlockBuilder& block, const x86::Instruction& instruction);

void mark_new_stack(Range stack);
// A mapping with MAP_STACK has been made, or any has gone.
void note_stack_mapping(Range range);
void forget_stack_mapping(Range range);
// The thread is about to end.
void retire_stack(guest::Thread& thread);
// For a release that the engine has seen.
void release_stack(guest::Thread& thread, Range range);

}  // namespace mylna::memcheck
