#pragma once

#include "guest/thread.h"
#include "ir/region.h"

// Loads that are made without knowing whether the memory is in use, by code that is right whatever it finds
// there: a conservative collector's, and those of a search that reads whole vectors. What they load counts as
// defined. Hiding the errors instead would not do: undefined mark bits would spread to every new object.
namespace mylna::memcheck {

struct BlindLoad;

// For translation. Null if the instruction is never one.
BlindLoad* plan_blind_load(ir::Region& region, const x86::Instruction& instruction);

// For a load whose shadow is not all defined. Whether it counts as valid and defined all the same.
bool is_blind(guest::Thread& thread, const x86::Instruction& instruction, BlindLoad& load, Range range);

}  // namespace mylna::memcheck
