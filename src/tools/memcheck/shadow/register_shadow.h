#pragma once

#include <array>
#include <vector>

#include "guest/vector_state.h"
#include "toolkit/heap/allocator.h"
#include "tools/memcheck/activities.h"

namespace mylna::memcheck {

// Where an undefined value came from: a kind in the top two bits, and a stack. 0 is unknown.
using Origin = std::uint32_t;

// Numbers of the bits in RegisterShadow::dirty. General registers have their own; rsp is always defined.
enum Slot : std::uint8_t {
  // One of ymm0 to ymm15 may have undefined bits above its xmm part. It borrows the bit of rsp.
  kUpperSlot = x86::kRsp,
  kFlagsSlot = 16,
  kVectorSlots = 17,
  kMaskSlots = 49,
  kX87Slot = 57,  // the x87 and MMX registers and the x87 condition codes
  kSlotCount,
};
constexpr std::uint64_t slot_bit(int slot) { return 1ULL << slot; }

inline int slot_of(x86::Register reg) {
  switch (reg.type) {
    case x86::RegisterClass::kVector: return kVectorSlots + reg.index;
    case x86::RegisterClass::kMask: return kMaskSlots + reg.index;
    case x86::RegisterClass::kMmx:
    case x86::RegisterClass::kX87: return kX87Slot;
    default: return reg.index;
  }
}

// The undefined bits of the registers. A register's entry counts only while its bit in `dirty` is set,
// so code that runs with none of its registers dirty has nothing to propagate.
struct RegisterShadow {
  std::uint64_t dirty;
  std::array<std::uint64_t, x86::kGprCount> gpr;
  std::uint16_t flags;
  // One bit for each pair of conditions that a comparison has decided although its flags are undefined.
  std::uint8_t settled_conditions;
  bool x87_conditions;
  bool x87_emptied;  // by emms or fninit, with no x87 load since
  std::array<std::uint64_t, 8> mask;
  std::array<std::array<std::uint8_t, 16>, 8> x87;  // by physical register
  std::array<Origin, kSlotCount> origin;
  alignas(64) std::array<guest::VectorBytes, 32> vector;

  bool is_dirty(int slot) const { return (dirty & slot_bit(slot)) != 0; }
  void set_dirty(int slot, bool is) { dirty = is ? dirty | slot_bit(slot) : dirty & ~slot_bit(slot); }
  std::uint64_t of(x86::Gpr index) const { return index != x86::kRsp && is_dirty(index) ? gpr[index] : 0; }
  void define(x86::Gpr index) {
    if (index != x86::kRsp) set_dirty(index, false);
  }
};

// The registers' shadow of code that a signal has interrupted.
struct InterruptedShadow {
  Address frame;
  RegisterShadow registers;
  guest::Registers values;
};

struct WaitingFault;

// Memcheck's part of a thread.
struct ThreadState {
  RegisterShadow registers;
  bool has_siblings;      // the process has had another thread
  bool is_in_atomic;      // between shared_words::begin_atomic and end_atomic
  bool red_zone_written;  // since the last call or return
  // Constants that are too wide for an immediate: a byte repeated eight times.
  std::uint64_t each_byte_one, each_byte_escaped, each_byte_sign;
  toolkit::AllocatorThread allocator;
  std::vector<InterruptedShadow>* interrupted;
  WaitingFault* fault;  // owned; see runtimes/handled_faults.h
  // The latest ranges below the stack pointer that the program has declared addressable.
  std::array<Range, 4> opened_stack;
  Activities activities;
};

inline ThreadState& state_of(guest::Thread& thread) { return thread.state<ThreadState>(); }
inline RegisterShadow& registers_of(guest::Thread& thread) { return state_of(thread).registers; }

}  // namespace mylna::memcheck
