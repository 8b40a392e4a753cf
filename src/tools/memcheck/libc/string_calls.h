#pragma once

#include <array>
#include <span>
#include <string_view>

#include "tool/helper.h"

// The C library's string functions lead to ours in mylna-intercepts.so. A call whose bytes are all in
// order is answered by the host's own function and one pass over the shadow. Any other runs as guest code
// that reads a byte at a time, where errors and faults are found like all others.
namespace mylna::memcheck {

struct StringFunction {
  std::string_view name;  // in our object
  std::array<std::string_view, 2> aliases;
  tool::Helper helper = nullptr;  // without one, the guest code always runs
  Address address = 0;            // in our object
};

std::span<StringFunction> string_functions();

}  // namespace mylna::memcheck
