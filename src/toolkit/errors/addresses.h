#pragma once

#include <vector>

#include "report/report.h"
#include "toolkit/heap/allocator.h"

// What lies at an address: the lines "Address 0x... is ...", with the stacks that belong to them.
namespace mylna::toolkit {

// A thread's stack and frame, a module's variable, or a mapping. `thread` is the one that asks.
std::vector<report::Note> describe_address(tool::Process& process, const guest::Thread& thread,
                                           Address address);
// The same for a tool that replaces the allocator, with heap blocks first.
std::vector<report::Note> describe_address(const Allocator& allocator, const guest::Thread& thread,
                                           Address address,
                                           options::KeepStacks keep = options::KeepStacks::kAllocAndFree);

// The nearest of the slot's own block and its neighbours', live or freed.
HeapBlock nearest_block(const Allocator& allocator, Address address);
std::vector<report::Note> describe_block(const Allocator& allocator, const HeapBlock& block, Address address,
                                         options::KeepStacks keep);
// The first line, for an address in or beside a block.
std::string place_in_block(Address address, Range block, std::string_view noun, std::string_view state);

}  // namespace mylna::toolkit
