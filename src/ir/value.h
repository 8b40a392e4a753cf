#pragma once

#include <concepts>
#include <cstddef>

#include "guest/thread.h"
#include "x86/instruction.h"

namespace mylna::ir {

// The numbers below these are the guest's general registers, which may only be read.
enum Register : std::uint8_t {
  kFrames = x86::kGprCount,  // the top of the thread's call stack: see Sequence::use_frames
  kToolWord,                 // see tool_word
  kHeld,                     // see Region::hold
  kFirstTemporary,
  kNoRegister = 0xFF,
};
inline constexpr int kMaxTemporaries = 6;

enum class Space : std::uint8_t {
  kFlat,     // the guest's memory, and the runtime's
  kContext,  // the running thread's guest::Context
  kSegment,  // from the base of %gs: shadow memory, unless the tool owns that base
};

// An operand: a constant, a register, or memory at base + index * scale + number.
struct Value {
  enum class Kind : std::uint8_t { kNone, kConstant, kRegister, kMemory };

  constexpr Value() = default;
  constexpr Value(std::integral auto constant)  // NOLINT(google-explicit-constructor)
      : number(static_cast<std::int64_t>(constant)), kind(Kind::kConstant) {}

  bool is_constant() const { return kind == Kind::kConstant; }
  bool is_register() const { return kind == Kind::kRegister; }
  bool is_memory() const { return kind == Kind::kMemory; }

  // A register's low bytes, or other bytes of memory.
  constexpr Value part(int bytes, int offset = 0) const {
    Value piece = *this;
    piece.size = bytes;
    piece.number += offset;
    return piece;
  }
  constexpr Value indexed(Value by, int factor = 1) const {
    Value memory = *this;
    memory.index = by.base;
    memory.scale = factor;
    return memory;
  }
  // Whether two places in memory differ in `number` and `size` at most.
  bool has_registers_of(const Value& other) const {
    return base == other.base && index == other.index && scale == other.scale && space == other.space;
  }

  std::int64_t number = 0;
  Kind kind = Kind::kNone;
  std::uint8_t size = 8;            // 1, 2, 4 or 8
  std::uint8_t base = kNoRegister;  // or the register
  std::uint8_t index = kNoRegister;
  std::uint8_t scale = 1;
  Space space = Space::kFlat;
};

constexpr Value register_value(int number) {
  Value value;
  value.kind = Value::Kind::kRegister;
  value.base = number;
  return value;
}
constexpr Value guest_register(x86::Gpr gpr) { return register_value(gpr); }

// One word for each thread, which starts as 0 and mostly lives in a register. Helpers find it in
// Thread::tool_word(). It needs Tool::uses_tool_word.
constexpr Value tool_word() { return register_value(kToolWord); }

constexpr Value slot(Space space, std::int64_t offset, int size = 8) {
  Value memory = Value(offset).part(size);
  memory.kind = Value::Kind::kMemory;
  memory.space = space;
  return memory;
}
// `base` is a register. The offset must fit 32 bits.
constexpr Value memory_at(Value base, std::int64_t offset = 0, int size = 8) {
  Value memory = slot(Space::kFlat, offset, size);
  memory.base = base.base;
  return memory;
}
constexpr Value in_segment(Value memory) {
  memory.space = Space::kSegment;
  return memory;
}

// A field of the running thread's guest::Context, or of the type that the tool keeps in Thread::state.
#define MYLNA_CONTEXT_FIELD(field)                                                          \
  ::mylna::ir::slot(::mylna::ir::Space::kContext, offsetof(::mylna::guest::Context, field), \
                    sizeof(std::declval<::mylna::guest::Context&>().field))
#define MYLNA_STATE_FIELD(State, field)                                                     \
  ::mylna::ir::slot(::mylna::ir::Space::kContext,                                           \
                    offsetof(::mylna::guest::Context, tool_state) + offsetof(State, field), \
                    sizeof(std::declval<State&>().field))

}  // namespace mylna::ir
