#pragma once

#include "tools/memcheck/bounds/analysis/function_code.h"

// What the address of each access is made of, where code is as plain as an unoptimising compiler leaves it.
namespace mylna::memcheck::bounds {

// A constant place, plus an index.
struct IndexedAccess {
  Address pc;
  bool is_in_frame;
  std::int64_t base;      // from rbp, or absolute
  bool has_narrow_index;  // just extended from 32 bits or fewer, so that no constant can have been moved out
                          // of it
  bool is_by_accessor;    // std::array's operator[] has added the index
};

// Accesses in a row through one pointer, as when memcpy is expanded in place.
struct AccessRun {
  Address pc;           // of the first
  std::int64_t lowest;  // from its address
  std::uint64_t size;
  bool is_write;
};

// An access through a pointer variable that is somewhere given the address of a local.
struct LocalPointerUse {
  Address pc;
  std::int64_t target;  // from rbp
};

struct PlainAccesses {
  std::vector<IndexedAccess> indexed;
  std::vector<AccessRun> runs;
  std::vector<LocalPointerUse> local_pointer_uses;
};

PlainAccesses find_plain_accesses(const FunctionCode& function, CheckedModule& module);

}  // namespace mylna::memcheck::bounds
