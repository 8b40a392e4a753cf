#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address.h"
#include "debuginfo/symbolizer.h"
#include "options/options.h"

// What a tool or the engine has found, as plain values.
namespace mylna::report {

struct StackEntry {
  Address pc = 0;                                   // for a caller, the return address less one
  std::shared_ptr<const debuginfo::Module> module;  // null outside every object file
};
using Stack = std::vector<StackEntry>;  // the innermost first

struct Thread {
  unsigned id = 1;   // counted from 1
  std::string name;  // only if the program has set one
};

// A line below the first stack, such as "Block was alloc'd at", without its indent.
struct Note {
  std::string text;
  Stack stack;
};

struct Leak {
  options::LeakKind kind = options::LeakKind::kDefinite;
  std::uint64_t bytes = 0;  // the indirectly lost ones included
  std::uint64_t blocks = 0;
  std::uint64_t direct_bytes = 0;  // for the totals of a suppression
};

struct Descriptor {
  int number = 0;
  std::string path;
  bool inherited = false;
};

struct Report {
  std::string kind;      // as in XML: "InvalidRead", "Leak_DefinitelyLost"
  std::string headline;  // "Invalid read of size 4"
  Thread thread;
  Stack stack;
  std::vector<Note> notes;
  std::string suppression_kind;   // "Memcheck:Addr4"
  std::string suppression_extra;  // "write(buf)" for Param, "malloc(size)" for FishyValue; a leak needs none
  std::optional<Leak> leak;
  std::optional<Descriptor> descriptor;
};

struct FatalSignal {
  Thread thread;
  int number = 0;
  int code = 0;  // si_code
  Address address = 0;
  Stack stack;
  std::string remark;  // lines to follow the stack, such as advice on a stack overflow
};

}  // namespace mylna::report
