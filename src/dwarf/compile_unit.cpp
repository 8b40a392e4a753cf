#include "dwarf/compile_unit.h"

#include <dwarf.h>

namespace mylna::dwarf {
namespace {

bool may_hold_functions(int tag) {
  switch (tag) {
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block: return true;
    default: return false;
  }
}

}  // namespace

CompileUnit::CompileUnit(Dwarf_Die unit, FunctionNames& names, DwarfPackage* package)
    : unit_(unit), names_(names) {
  std::uint8_t type = 0;
  Dwarf_Die split{};
  dwarf_cu_info(unit_.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
  if (type == DW_UT_skeleton && split.addr == nullptr && package != nullptr) {
    packaged_ = package->unit_for(unit_);
    if (packaged_) split = packaged_->root;
  }
  root_ = type == DW_UT_skeleton && split.addr != nullptr ? split : unit_;
  language_ = dwarf_srclang(&root_);
  std::vector<Range> ranges;
  collect_scopes(root_, std::nullopt, 0, ranges);
  ranges_ = debuginfo::RangeMap(ranges);
}

// A scope's ranges follow those of its caller, so the innermost wins.
void CompileUnit::collect_scopes(Dwarf_Die& parent, std::optional<std::uint32_t> caller, int depth,
                                 std::vector<Range>& ranges) {
  if (depth > kMaxDieDepth) return;
  for_each_child(parent, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    if (may_hold_functions(tag)) return collect_scopes(child, caller, depth + 1, ranges);
    const bool inlined = tag == DW_TAG_inlined_subroutine && caller;
    if (!inlined && tag != DW_TAG_subprogram) return;

    const std::size_t first_range = ranges.size();
    for_each_range(child, packaged_ ? &*packaged_ : nullptr, [&](Range range) { ranges.push_back(range); });
    const bool has_code = ranges.size() > first_range;
    // A function without code can still enclose a lambda or a nested function that has some.
    if (!has_code && !inlined) return collect_scopes(child, std::nullopt, depth + 1, ranges);
    const auto index = static_cast<std::uint32_t>(scopes_.size());
    scope_of_range_.resize(ranges.size(), index);
    scopes_.push_back({child, inlined ? caller : std::nullopt, has_code ? ranges[first_range].start : 0,
                       call_site_of(child)});
    collect_scopes(child, index, depth + 1, ranges);
  });
}

SourceLine CompileUnit::call_site_of(Dwarf_Die& inlined) {
  const auto index = number_of(inlined, DW_AT_call_file);
  Dwarf_Files* files = nullptr;
  if (!index || dwarf_getsrcfiles(&unit_, &files, nullptr) != 0) return {file_named(nullptr)};
  return {file_named(dwarf_filesrc(files, *index, nullptr, nullptr)),
          static_cast<int>(number_of(inlined, DW_AT_call_line).value_or(0))};
}

SourceLine CompileUnit::line_at(Address address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit_, address);
  if (row == nullptr) return {file_named(nullptr)};
  SourceLine result{file_named(dwarf_linesrc(row, nullptr, nullptr))};
  dwarf_lineno(row, &result.line);
  dwarf_linecol(row, &result.column);
  return result;
}

CompileUnit::Scope* CompileUnit::innermost_scope(Address address) {
  const auto range = ranges_.find(address);
  return range ? &scopes_[scope_of_range_[*range]] : nullptr;
}

std::optional<FunctionEntry> CompileUnit::function_at(Address address) {
  const Scope* scope = innermost_scope(address);
  if (scope == nullptr) return std::nullopt;
  while (scope->caller) scope = caller_of(*scope);
  return FunctionEntry{scope->die, root_, packaged_ ? &*packaged_ : nullptr, scope->start};
}

const FunctionName& CompileUnit::name_of(Scope& scope) {
  if (scope.name == nullptr) scope.name = &names_.of(scope.die, language_);
  return *scope.name;
}

const SourceFile* CompileUnit::file_named(const char* path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  if (!is_new || path == nullptr) return &entry->second;

  std::string full = path;
  Dwarf_Attribute attribute;
  const char* build_folder = dwarf_formstring(dwarf_attr(&unit_, DW_AT_comp_dir, &attribute));
  if (!full.starts_with('/') && build_folder != nullptr && *build_folder == '/')
    full = build_folder + ('/' + full);
  for (std::size_t at = 0; (at = full.find("/./", at)) != std::string::npos;) full.erase(at, 2);
  const std::size_t slash = full.rfind('/');
  entry->second = {slash == std::string::npos ? "" : full.substr(0, slash), full.substr(slash + 1)};
  return &entry->second;
}

}  // namespace mylna::dwarf
