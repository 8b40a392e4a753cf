#pragma once

#include <algorithm>
#include <bit>

#include "ir/region.h"
#include "tools/memcheck/shadow/register_shadow.h"

// How instrumentation reaches the shadow of memory and of the registers.
namespace mylna::memcheck {

#define MYLNA_MEMCHECK_STATE(field) MYLNA_STATE_FIELD(ThreadState, field)

inline constexpr ir::Value kStackPointer = ir::guest_register(x86::kRsp);
inline constexpr ir::Value kDirtySlots = MYLNA_MEMCHECK_STATE(registers.dirty);

constexpr ir::Value shadow_of(ir::Value guest_memory) { return ir::in_segment(guest_memory); }
constexpr ir::Value stack_shadow(int offset) { return shadow_of(ir::memory_at(kStackPointer, offset)); }

inline void jump_if_dirty(ir::Sequence& code, std::uint64_t slots, ir::Label to) {
  if (slots != 0) code.jump_if_any(kDirtySlots, slots, to);
}

inline void set_slots_dirty(ir::Sequence& code, std::uint64_t slots, bool dirty) {
  for (const int half : {0, 4}) {
    const auto bits = static_cast<std::int32_t>(slots >> 8 * half);
    if (bits == 0) continue;
    dirty ? code.bit_or(kDirtySlots.part(4, half), bits) : code.bit_and(kDirtySlots.part(4, half), ~bits);
  }
}

// Calls `visit(piece)` for the pieces of at most eight bytes that cover the operand.
template <class Visit>
void for_each_word(ir::Value memory, int size, Visit&& visit) {
  for (int done = 0; done < size;) {
    const int piece = static_cast<int>(std::bit_floor<unsigned>(std::min(size - done, 8)));
    visit(memory.part(piece, done));
    done += piece;
  }
}

}  // namespace mylna::memcheck
