#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "debuginfo/range_map.h"
#include "dwarf/dwarf_package.h"
#include "dwarf/function_names.h"
#include "dwarf/variable_entries.h"

namespace mylna::dwarf {

struct SourceFile {
  std::string directory;
  std::string name;
};

struct SourceLine {
  const SourceFile* file;  // never null
  int line = 0;
  int column = 0;
};

// The lines and the nesting of inlined functions in one compilation unit. Addresses are unbiased.
class CompileUnit {
 public:
  // A real function, or an instance of a function inlined into `caller`.
  struct Scope {
    Dwarf_Die die;
    std::optional<std::uint32_t> caller;
    Address start = 0;
    SourceLine call_site;
    const FunctionName* name = nullptr;  // filled at first use
  };

  // `package` may be null.
  CompileUnit(Dwarf_Die unit, FunctionNames& names, DwarfPackage* package);

  SourceLine line_at(Address address);
  Scope* innermost_scope(Address address);
  Scope* caller_of(const Scope& scope) { return scope.caller ? &scopes_[*scope.caller] : nullptr; }
  const FunctionName& name_of(Scope& scope);
  // The real function that has code at the address.
  std::optional<FunctionEntry> function_at(Address address);

 private:
  void collect_scopes(Dwarf_Die& parent, std::optional<std::uint32_t> caller, int depth,
                      std::vector<Range>& ranges);
  SourceLine call_site_of(Dwarf_Die& inlined);
  const SourceFile* file_named(const char* path);

  Dwarf_Die unit_;  // of split DWARF the skeleton, which owns the line table
  Dwarf_Die root_;  // of the entries
  std::optional<PackagedUnit> packaged_;
  FunctionNames& names_;
  int language_ = 0;
  std::vector<Scope> scopes_;
  std::vector<std::uint32_t> scope_of_range_;
  debuginfo::RangeMap ranges_;
  std::unordered_map<const char*, SourceFile> files_;
};

}  // namespace mylna::dwarf
