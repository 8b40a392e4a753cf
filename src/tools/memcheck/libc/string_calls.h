#pragma once

#include "toolkit/strings/string_functions.h"

// The C library's string functions lead to ours in mylna-intercepts.so. A call whose bytes are all in
// order is answered by the host's own function and one pass over the shadow. Any other runs as guest code
// that reads a byte at a time, where errors and faults are found like all others.
namespace mylna::memcheck {

// Once our object is loaded.
void intercept_string_calls(const toolkit::StringFunctions& ours);

}  // namespace mylna::memcheck
