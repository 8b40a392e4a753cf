#pragma once

#include "ir/region.h"
#include "tools/helgrind/memory/sites.h"

// The code that checks and records accesses, and follows the call stack.
namespace mylna::helgrind {

// For an access that its operand describes, of 1, 2 or 4 bytes or a multiple of 8.
void add_check(ir::Region& region, const x86::Instruction& instruction, const x86::Access& access,
               const Site& site);
// For any other.
void add_general_check(ir::Region& region, const x86::Instruction& instruction, const x86::Access& access,
                       const Site& site);
// For a locked instruction, or a store that is known to be atomic.
void add_atomic(ir::Region& region, const x86::Instruction& instruction, const x86::Access& access);

// Keeps the context in the tool's word, and in Frame::tool_data, across a call or a return.
void follow_call(ir::Region& region, const x86::Instruction& call);
void follow_return(ir::Region& region, const x86::Instruction& instruction);

// A call's context by its caller's and its return address: the first plus one, and above that the result.
inline constexpr std::size_t kCallCacheEntries = 1 << 18;

}  // namespace mylna::helgrind
