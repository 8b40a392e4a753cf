#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/address.h"
#include "debuginfo/symbolizer.h"
#include "findings/finding.h"
#include "options/options.h"

// What a tool or the engine has found, as plain values.
namespace mylna::report {

struct StackEntry {
  Address pc = 0;                                   // for a caller, the return address less one
  std::shared_ptr<const debuginfo::Module> module;  // null outside every object file
};
using Stack = std::vector<StackEntry>;  // the innermost first

using findings::Descriptor;
using findings::Leak;
using findings::Thread;
using Note = findings::BasicNote<Stack>;
using Report = findings::BasicFinding<Stack>;

struct FatalSignal {
  Thread thread;
  int number = 0;
  int code = 0;  // si_code
  Address address = 0;
  Stack stack;
  std::string remark;  // lines to follow the stack, such as advice on a stack overflow
};

}  // namespace mylna::report
