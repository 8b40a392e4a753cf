#pragma once

#include <algorithm>
#include <bit>

#include "tool/block_builder.h"
#include "tools/memcheck/shadow/register_shadow.h"

// How emitted code reaches the shadow of memory and of the registers.
namespace mylna::memcheck {

inline x86::Mem shadow_of(x86::Mem guest_memory) {
  guest_memory.setSegment(x86::reg::gs);
  return guest_memory;
}

// The low or the high half of RegisterShadow::dirty.
inline x86::Mem dirty_half(int half) {
  return tool::tool_slot(offsetof(ThreadState, registers.dirty) + 4 * half, 4);
}

// Calls `visit(half, bits)` for each half of RegisterShadow::dirty that has some of the slots.
template <class Visit>
void for_each_dirty_half(std::uint64_t slots, Visit&& visit) {
  for (const int half : {0, 1}) {
    if (const auto bits = static_cast<std::int32_t>(slots >> 32 * half); bits != 0)
      visit(dirty_half(half), bits);
  }
}

// `on_dirty(condition)` emits the branch for when one of the slots is dirty.
template <class OnDirty>
void emit_dirty_test(x86::Emitter& code, std::uint64_t slots, OnDirty&& on_dirty) {
  for_each_dirty_half(slots, [&](const x86::Mem& half, std::int32_t bits) {
    code.test(half, bits);
    on_dirty(x86::Condition::kNotEqual);
  });
}

// Calls `visit(piece)` for the pieces of at most eight bytes that cover the operand.
template <class Visit>
void for_each_word(const x86::Mem& memory, int size, Visit&& visit) {
  for (int done = 0; done < size;) {
    const int piece = static_cast<int>(std::bit_floor<unsigned>(std::min(size - done, 8)));
    visit(x86::resized(memory, piece, done));
    done += piece;
  }
}

// Sets `size` bytes of shadow to 0 or -1, with no effect on flags or registers.
inline void emit_shadow_fill(tool::BlockBuilder& block, const x86::Mem& shadow, int size, int value) {
  for_each_word(shadow, size, [&](const x86::Mem& word) { block.code().mov(word, value); });
}

}  // namespace mylna::memcheck
