#pragma once

#include "ir/region.h"
#include "tools/memcheck/checker.h"

// A block has two versions.
//
// The fast one (kMain) runs only while every register that it names is defined. It propagates nothing:
// it checks that the shadow of what it loads is zero, and zeroes that of what it stores. At any other
// shadow it leaves for the precise version at that instruction.
//
// The precise one (kSecond) makes the same tests for each instruction, and where one fails runs the
// instruction's rule. It ends at the first branch, and each successor chooses anew.
namespace mylna::memcheck {

void instrument_region(Checker& checker, ir::Region& region);
bool ends_block(const Checker& checker, const x86::Instruction& instruction, tool::Version version);

}  // namespace mylna::memcheck
