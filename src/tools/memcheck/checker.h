#pragma once

#include <algorithm>
#include <atomic>
#include <optional>

#include "base/range_set.h"
#include "tool/process.h"
#include "toolkit/heap/allocator.h"
#include "toolkit/stacks/memory_tree.h"
#include "tools/memcheck/shadow/register_shadow.h"

namespace mylna::memcheck {

// BlockRecord::tool_bits.
inline constexpr std::uint8_t kHasOrigins = 1;
inline constexpr std::uint8_t kAmbiguous = 2;  // its allocator has the names of several families
inline constexpr int kAlignmentShift = 2;      // the logarithm of the alignment that was asked for, plus one

// What all parts of Memcheck share, and helpers are handed.
struct Checker : tool::Tool {
  explicit Checker(tool::Process& process);

  // The stack that a block was allocated or freed at, with the function on top.
  report::Stack stack_of(toolkit::StackId callers, std::uint8_t allocator_function) const;
  report::Stack stack_of(toolkit::StackId id) const { return allocator.stack_of(id); }

  bool keeps_allocation_stacks() const {
    return options.keep_stacks != options::KeepStacks::kNone &&
           options.keep_stacks != options::KeepStacks::kFree;
  }

  // Whether it is in a search through memory that has no symbol to be replaced by. It uses no library.
  bool is_nameless_scan(Address pc) const {
    const auto after = std::ranges::upper_bound(nameless_scans, pc, {}, &Range::start);
    return after != nameless_scans.begin() && after[-1].contains(pc);
  }

  // Stores relative to the stack pointer go unchecked until a part of some stack is made unaddressable.
  void note_unaddressable(Range range);

  tool::Process& process;
  const options::MemcheckOptions& options;
  toolkit::CallContexts contexts;
  toolkit::MemoryTree memory_tree{process, contexts};
  toolkit::Allocator allocator;
  toolkit::Heap& heap = allocator.heap;
  Range intercepts;  // our guest object
  Range dynamic_linker;
  std::vector<Range> nameless_scans;  // of a static program without symbols, by address
  RangeSet ignored;                   // no address errors here; changed only with the world stopped
  std::atomic<bool> check_stack_stores = false;
  std::atomic<bool> has_marked_constants = false;  // of a file, as undefined or unaddressable
  std::atomic<bool> marks_stack_growth = false;    // see stack_growth.h
  bool has_opaque_heap = false;                    // the program's allocator has not been found
  bool replaces_static_glibc = false;
  std::atomic<bool> saw_undefined = false;

  // For --stats.
  std::mutex activities_mutex;
  Activities finished_activities{};  // of threads that have ended
  std::uint64_t leak_search_cycles = 0;
};

extern Checker* the_checker;
inline Checker& checker() { return *the_checker; }

}  // namespace mylna::memcheck
