#pragma once

#include "tool/block_builder.h"
#include "x86/stack_effect.h"

// Dead stack is kept undefined, so making a frame costs nothing and dropping one is a few stores.
// The red zone is left alone until the next call or return, and cleared then only if it was written.
namespace mylna::memcheck {

x86::Mem shadow_of(x86::Mem guest_memory);
// The low or the high half of RegisterShadow::dirty.
x86::Mem dirty_half(int half);

// Sets `size` bytes of shadow to 0 or -1, with no effect on flags or registers.
void emit_shadow_fill(tool::BlockBuilder& block, const x86::Mem& shadow, int size, int value);
void emit_red_zone_note(tool::BlockBuilder& block);

// Around an instruction that raises the stack pointer. `is_final` says that a call or return follows,
// before anything could read what is dropped.
void emit_before_release(tool::BlockBuilder& block, const x86::Instruction& instruction,
                         x86::StackEffect effect);
void emit_after_release(tool::BlockBuilder& block, const x86::Instruction& instruction,
                        x86::StackEffect effect, bool is_final);
// Before a call or a return, or before the first final release on the way to one.
void emit_red_zone_clearing(tool::BlockBuilder& block, const x86::Instruction& instruction);

// For a release that the engine has seen.
void release_stack(guest::Thread& thread, Range range);

}  // namespace mylna::memcheck
