#pragma once

#include "guest/memory.h"
#include "toolkit/heap/allocator.h"

namespace mylna::toolkit {

// A call of a replaced function. The thread's rip is in the function that stands for it in stacks.
struct AllocatorCall {
  guest::Thread& thread;
  const Allocator::Entry& entry;
  // Has the parameters and traits of entry.function, but maybe not its names or family.
  const AllocatorFunction& shape;
  Allocator& allocator;
  AllocatorThread& state;

  AllocatorArguments arguments() const { return {shape, thread}; }
  Address return_address() const { return guest::read<Address>(thread.sp()).value_or(0); }
};

// What a tool hears of the program's allocations. It derives from this and hides the members that it wants;
// they are bound at compile time. It must add
//
//   static AllocatorThread& allocator_state(guest::Thread&);
//
// Hooks run in many threads at once. They may use libraries and submit errors.
struct AllocatorHooks {
  using Call = AllocatorCall;

  // Otherwise a reallocation always moves the block, so that a stale pointer shows.
  static constexpr bool kResizesInPlace = false;
  // Whether BlockRecord::freed_at is filled in.
  static constexpr bool kKeepsFreeStacks = false;
  // Otherwise any pointer from outside our heap goes to an allocator that has blocks of its own.
  static constexpr bool kChecksPointers = false;

  // The result lives until the call ends.
  static bool enter(const Call& /*call*/) { return true; }
  static StackId capture_stack(const Call& call) { return call.allocator.contexts.capture(call.thread); }
  // rax holds the result.
  static void on_result(const Call& /*call*/) {}
  // As posix_memalign does. Tool::on_memory_written follows if the store succeeds.
  static void before_result_stored(const Call& /*call*/, Range /*range*/) {}

  // Its record has the stack and the function. `alignment` is as asked for, or 0.
  static void on_allocated(const Call& /*call*/, const HeapBlock& /*block*/, std::uint64_t /*alignment*/) {}
  // Once for each block, before another can take its place.
  static void on_freed(const Call& /*call*/, const HeapBlock& /*block*/) {}
  // Without kResizesInPlace: between on_allocated for the new block and on_freed for the old.
  static void on_contents_moving(const Call& /*call*/, Range /*from*/, Address /*to*/) {}
  // With it: in place of those three, whether the block has moved or not. `old` has a copy of its record.
  static void on_resized(const Call& /*call*/, const HeapBlock& /*old*/, const HeapBlock& /*block*/) {}

  // Misuse. The call goes on as the C library's would, or does nothing.
  static void on_negative_size(const Call& /*call*/, std::string_view /*name*/, std::uint64_t /*value*/) {}
  static void on_bad_alignment(const Call& /*call*/) {}
  // With an alignment, or for the block at `reallocated`.
  static void on_size_zero(const Call& /*call*/, Address /*reallocated*/) {}
  static void on_invalid_free(const Call& /*call*/, Address /*address*/) {}
  // Before a live block is freed or reallocated.
  static void check_pairing(const Call& /*call*/, const HeapBlock& /*block*/) {}
};

}  // namespace mylna::toolkit
