#pragma once

#include "tool/process.h"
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

  tool::Process& process;
  const options::MassifOptions& options = process.options.massif;
  tool::CallContexts contexts{CallSites::frames_to_record(options)};
  CallSites call_sites{process, contexts};
  Bookkeeper books{options, contexts};
};

}  // namespace mylna::massif
