#pragma once

#include "tools/memcheck/bounds/objects/objects.h"

// The bytes that one call or one instruction touches stay in the object that holds the first.
namespace mylna::memcheck::bounds {

// Before the access. It saves the extended state if it needs a library.
void check_span(guest::Thread& thread, Range touched, bool is_write);
// After the function at `callee` has written the bytes. The object was at their start when it was called.
void check_filled_span(guest::Thread& thread, Object object, Range written, Address callee);

}  // namespace mylna::memcheck::bounds
