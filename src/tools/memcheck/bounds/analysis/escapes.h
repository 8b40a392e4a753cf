#pragma once

#include "tools/memcheck/bounds/analysis/function_code.h"

namespace mylna::memcheck::bounds {

// Where a function may let the address of one of its locals out. It is a guess, made in the order of the
// code: the values themselves are looked at when the function returns.
struct Escapes {
  std::vector<Address> stores;   // to memory outside the frame
  std::vector<Address> returns;  // all of them, if there is such a store or result
  bool may_be_result = false;
};

Escapes find_escapes(const FunctionCode& function);

}  // namespace mylna::memcheck::bounds
