#pragma once

#include "ir/region.h"

namespace mylna::dhat {

// The data of a call for an access whose operand does not tell its bytes.
struct OddAccess {
  x86::Instruction instruction;
  x86::Access access;
};

// How often each byte of the access counts as read.
int reads_of(const x86::Instruction& instruction, const x86::Access& access);

void add_clock(ir::Region& region);
void add_access_counts(ir::Region& region, void (*add_call)(ir::Sequence&, const OddAccess*));

}  // namespace mylna::dhat
