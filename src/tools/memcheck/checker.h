#pragma once

#include <atomic>
#include <optional>

#include "base/range_set.h"
#include "tool/allocator_functions.h"
#include "tool/process.h"
#include "tools/memcheck/register_shadow.h"

namespace mylna::memcheck {

// BlockRecord::tool_bits.
inline constexpr std::uint8_t kHasOrigins = 1;
inline constexpr std::uint8_t kAmbiguous = 2;  // its allocator has the names of several families
inline constexpr int kAlignmentShift = 2;      // the logarithm of the alignment that was asked for, plus one

// What all parts of Memcheck share. There is one, since helpers have no other way to it.
struct Checker {
  explicit Checker(tool::Process& process);

  // The stack that a block was allocated or freed at, with the function on top.
  report::Stack stack_of(tool::StackId callers, std::uint8_t allocator_function) const;
  report::Stack stack_of(tool::StackId id) const;

  bool keeps_allocation_stacks() const {
    return options.keep_stacks != options::KeepStacks::kNone &&
           options.keep_stacks != options::KeepStacks::kFree;
  }

  // Stores relative to the stack pointer go unchecked until a part of some stack is made unaddressable.
  void note_unaddressable(Range range);

  tool::Process& process;
  const options::MemcheckOptions& options;
  tool::CallContexts contexts;
  tool::Heap heap;
  std::vector<Address> allocator_names;  // in our guest object, by index of allocator_functions()
  Address fail_allocation = 0;
  Range intercepts;  // our guest object
  Range dynamic_linker;
  RangeSet ignored;  // no address errors here; changed only with the world stopped
  std::atomic<bool> check_stack_stores = false;
  std::atomic<bool> saw_undefined = false;

  // For --stats.
  std::mutex activities_mutex;
  Activities finished_activities{};  // of threads that have ended
  std::uint64_t leak_search_cycles = 0;
};

extern Checker* the_checker;
inline Checker& checker() { return *the_checker; }

}  // namespace mylna::memcheck
