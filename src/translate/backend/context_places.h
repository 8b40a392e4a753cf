#pragma once

#include <cstddef>

#include "guest/thread.h"
#include "x86/emitter.h"

// Fields of the running thread's Context, as operands.
namespace mylna::translate {

inline x86::Place context_place(std::size_t offset, int size = 8) {
  static const std::int32_t base = guest::Thread::context_offset();
  return {.offset = base + static_cast<std::int32_t>(offset),
          .size = static_cast<std::uint8_t>(size),
          .segment = x86::Segment::kFs};
}
inline x86::Mem context_slot(std::size_t offset, int size = 8) {
  return x86::to_memory(context_place(offset), size);
}
inline x86::Place spill_place(int gpr) { return context_place(offsetof(guest::Context, spill) + 8 * gpr); }
inline x86::Mem spill_slot(int gpr) { return x86::to_memory(spill_place(gpr), 8); }
inline x86::Place tick_place(int lane) { return context_place(offsetof(guest::Context, ticks) + 8 * lane); }

#define MYLNA_CONTEXT(field)                                                 \
  ::mylna::translate::context_slot(offsetof(::mylna::guest::Context, field), \
                                   sizeof(::mylna::guest::Context::field))
#define MYLNA_CONTEXT_PLACE(field)                                            \
  ::mylna::translate::context_place(offsetof(::mylna::guest::Context, field), \
                                    sizeof(::mylna::guest::Context::field))

}  // namespace mylna::translate
