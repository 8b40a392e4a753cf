#pragma once

#include <elfutils/libdw.h>

#include <string>
#include <unordered_map>

namespace mylna::dwarf {

struct FunctionName {
  std::string plain;
  std::string linkage;
  std::string qualified;
};

// Names the functions that debug entries describe, and keeps the results.
class FunctionNames {
 public:
  // `function` is a subprogram or an inlined instance of one; `language` is that of the unit that uses it.
  const FunctionName& of(Dwarf_Die function, int language);

 private:
  std::string qualified_name(Dwarf_Die declaration, int depth);
  void record_parents(Dwarf_Die scope, int depth);

  // Entries are keyed by where their bytes lie, which is unique across files.
  std::unordered_map<const void*, FunctionName> names_;
  std::unordered_map<const void*, Dwarf_Die> parents_;  // of scopes; a unit that was read is its own parent
};

}  // namespace mylna::dwarf
