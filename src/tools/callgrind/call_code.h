#pragma once

#include "tools/callgrind/instrumenter.h"

// The instrumentation that keeps a thread's open calls.
namespace mylna::callgrind {

// For any branch. `stub_jump` is the jump of the skipped PLT stub that it leads to, or null.
void add_transfer(Shared& shared, ir::Region& region, Function& function, const x86::Instruction& branch,
                  const x86::Instruction* stub_jump);
// For code that runs on into the next function.
void add_fall_through(Shared& shared, ir::Region& region, Function& function, const x86::Instruction& last);

}  // namespace mylna::callgrind
