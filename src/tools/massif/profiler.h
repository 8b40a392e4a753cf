#pragma once

#include "tool/process.h"
#include "toolkit/stacks/memory_tree.h"
#include "tools/massif/bookkeeper.h"
#include "tools/massif/call_sites.h"

namespace mylna::massif {

// What Massif's parts share.
struct Profiler {
  explicit Profiler(tool::Process& owner) : process(owner) {}

  // For an event in the middle of a function, such as a system call.
  StackId stack_at(guest::Thread& thread, Address pc) {
    return contexts.with_top(contexts.capture(thread), pc);
  }

  // `freed_at()` gives the present stack, which only --xtree-memory=full needs.
  template <class FreedAt>
  void record(guest::Thread& thread, const Change& change, FreedAt freed_at) {
    books.record(thread, change);
    if (!memory_tree.is_full()) [[likely]]
      return;
    memory_tree.note_allocation(change.acquired.site, {change.acquired.bytes, change.acquired.blocks});
    if (change.released.blocks != 0)
      memory_tree.note_free(freed_at(), {change.released.bytes, change.released.blocks});
  }
  // For a call of an allocator.
  void record(guest::Thread& thread, const Change& change) {
    record(thread, change, [&] { return contexts.capture(thread); });
  }

  tool::Process& process;
  const options::MassifOptions& options = process.options.massif;
  toolkit::CallContexts contexts{CallSites::frames_to_record(options)};
  CallSites call_sites{process, contexts};
  toolkit::MemoryTree memory_tree{process, contexts};
  Bookkeeper books{options, contexts};
};

}  // namespace mylna::massif
