#include "dwarf/function_names.h"

#include <dwarf.h>

#include "debuginfo/names.h"
#include "dwarf/entries.h"

namespace mylna::dwarf {
namespace {

// Bounds the work on references that form a cycle.
constexpr int kMaxReferenceChain = 32;

bool follow_to_origin(Dwarf_Die& die) {
  return follow(die, DW_AT_abstract_origin) || follow(die, DW_AT_specification);
}

// The entry that stands inside the function's namespace or class.
Dwarf_Die declaration_of(Dwarf_Die die) {
  for (int step = 0; step < kMaxReferenceChain; ++step) {
    if (!follow_to_origin(die)) break;
  }
  return die;
}

// Of the entry, or of one that it completes.
std::string text_of(Dwarf_Die die, unsigned attribute_name) {
  Dwarf_Attribute attribute;
  for (int step = 0; dwarf_attr(&die, attribute_name, &attribute) == nullptr; ++step) {
    if (step == kMaxReferenceChain || !follow_to_origin(die)) return "";
  }
  const char* text = dwarf_formstring(&attribute);
  return text != nullptr ? text : "";
}

bool is_naming_scope(int tag) {
  return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
         tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

bool has_namespaces(int language) {
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
         language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 || language == DW_LANG_Rust;
}

}  // namespace

const FunctionName& FunctionNames::of(Dwarf_Die function, int language) {
  follow(function, DW_AT_abstract_origin);
  const auto [entry, is_new] = names_.try_emplace(function.addr);
  FunctionName& name = entry->second;
  if (!is_new) return name;

  name.plain = text_of(function, DW_AT_name);
  name.linkage = text_of(function, DW_AT_linkage_name);
  if (name.linkage.empty()) name.linkage = text_of(function, DW_AT_MIPS_linkage_name);
  name.qualified = debuginfo::demangle(name.linkage);
  if (name.qualified != name.linkage) return name;

  // An unmangled linkage name is an assembler label, such as glibc's __GI_memcpy.
  name.linkage = name.plain;
  if (language == DW_LANG_Ada83 || language == DW_LANG_Ada95) {
    name.qualified = debuginfo::demangle_ada(name.plain);
  } else if (has_namespaces(language) && !name.plain.empty()) {
    // gcc gives no linkage name to a function that other files cannot see.
    name.qualified = qualified_name(declaration_of(function), 0);
  } else {
    name.qualified = name.plain;
  }
  return name;
}

std::string FunctionNames::qualified_name(Dwarf_Die declaration, int depth) {
  std::string name = text_of(declaration, DW_AT_name);
  if (name.empty())
    name = dwarf_tag(&declaration) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";

  Dwarf_Die unit;
  if (dwarf_diecu(&declaration, &unit, nullptr, nullptr) == nullptr) return name;
  if (parents_.try_emplace(unit.addr, unit).second) record_parents(unit, 0);
  const auto parent = parents_.find(declaration.addr);
  if (parent == parents_.end() || parent->second.addr == unit.addr || depth == kMaxReferenceChain)
    return name;
  std::string scope = qualified_name(declaration_of(parent->second), depth + 1);
  constexpr std::string_view kUnnamed = "{unnamed type}";
  if (name.starts_with("operator()") && scope.ends_with(kUnnamed)) {
    scope.replace(scope.size() - kUnnamed.size(), kUnnamed.size(), "{lambda}");
  }
  return scope + "::" + name;
}

void FunctionNames::record_parents(Dwarf_Die scope, int depth) {
  const auto walk = [&](const auto& self, Dwarf_Die& container, int level) -> void {
    if (level > kMaxDieDepth) return;
    for_each_child(container, [&](Dwarf_Die& child) {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_lexical_block) self(self, child, level + 1);
      if (!is_naming_scope(tag)) return;
      parents_.emplace(child.addr, scope);
      record_parents(child, level + 1);
    });
  };
  walk(walk, scope, depth);
}

}  // namespace mylna::dwarf
