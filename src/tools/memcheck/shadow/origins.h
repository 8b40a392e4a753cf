#pragma once

#include "report/report.h"
#include "tools/memcheck/shadow/register_shadow.h"

// --track-origins. Each four bytes of memory have a word for the origin of their undefined bits, but
// malloc and a new stack frame write none: until something undefined is stored into a block or a frame,
// it is itself the origin. So code that handles only defined values pays nothing.
namespace mylna::memcheck::origins {

void reserve();

// Of the undefined byte at `address`.
Origin load(guest::Thread& thread, Address address);
void store(guest::Thread& thread, Range range, Origin origin);
// For the undefined bytes of `from`, before their shadow is copied.
void copy(guest::Thread& thread, Range from, Address to);

Origin of_client_request(guest::Thread& thread);
// Adds nothing for an unknown origin.
void describe(Origin origin, std::vector<report::Note>& notes);

}  // namespace mylna::memcheck::origins
