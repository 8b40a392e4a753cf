#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <string>

#include "debuginfo/variables.h"

// The types of variables. Deeper nesting than kMaxTypeDepth is taken for damage.
namespace mylna::dwarf {

inline constexpr int kMaxTypeDepth = 64;

// Of an entry, or of the one that it is an instance or the definition of. Empty if it has none.
std::string entry_name(Dwarf_Die entry);
std::optional<Dwarf_Die> type_of(Dwarf_Die entry);
// Without typedefs and qualifiers.
std::optional<Dwarf_Die> plain_type(std::optional<Dwarf_Die> type);

// 0 if it is not a constant.
std::uint64_t size_of_type(Dwarf_Die type);
debuginfo::Variable::Shape shape_of_type(Dwarf_Die type);
// Whether it is a structure, or an array of them.
bool holds_record(Dwarf_Die type);

// As C writes it, for any language.
std::string spell_declaration(std::optional<Dwarf_Die> type, const std::string& name);

// Moves `place` from the byte at its offset in an object of `type` down to the member that holds the byte.
void descend_to_member(Dwarf_Die type, debuginfo::Place& place);

}  // namespace mylna::dwarf
