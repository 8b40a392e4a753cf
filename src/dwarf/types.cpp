#include "dwarf/types.h"

#include <dwarf.h>

#include <vector>

#include "dwarf/entries.h"

namespace mylna::dwarf {
namespace {

bool is_record_tag(int tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool is_alias_tag(int tag) {
  return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
         tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

bool counts_from_one(Dwarf_Die& entry) {
  Dwarf_Die unit;
  Dwarf_Sword first = 0;
  return dwarf_diecu(&entry, &unit, nullptr, nullptr) != nullptr &&
         dwarf_default_lower_bound(dwarf_srclang(&unit), &first) == 0 && first == 1;
}

// The length of each dimension; 0 where it is not a constant.
std::vector<std::uint64_t> dimensions_of(Dwarf_Die array) {
  std::vector<std::uint64_t> lengths;
  for_each_child(array, [&](Dwarf_Die& range) {
    if (dwarf_tag(&range) != DW_TAG_subrange_type) return;
    const auto last = number_of(range, DW_AT_upper_bound);
    const Dwarf_Word first = number_of(range, DW_AT_lower_bound).value_or(counts_from_one(range) ? 1 : 0);
    lengths.push_back(number_of(range, DW_AT_count).value_or(last ? *last + 1 - first : 0));
  });
  return lengths;
}

std::string declare(std::optional<Dwarf_Die> type, const std::string& inner, int depth) {
  const auto named = [&](const std::string& name) { return inner.empty() ? name : name + ' ' + inner; };
  if (!type || depth > kMaxTypeDepth) return named("void");
  const auto next = [&](const std::string& outer) { return declare(type_of(*type), outer, depth + 1); };
  const std::string grouped = inner.starts_with('*') || inner.starts_with('&') ? '(' + inner + ')' : inner;
  const std::string name = entry_name(*type);
  switch (const int tag = dwarf_tag(&*type)) {
    case DW_TAG_pointer_type: return name.empty() ? next('*' + inner) : named(name);
    case DW_TAG_reference_type: return next('&' + inner);
    case DW_TAG_rvalue_reference_type: return next("&&" + inner);
    case DW_TAG_subroutine_type: return next(grouped + "()");
    case DW_TAG_restrict_type: return next(inner);
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_atomic_type: {
      const std::string word = tag == DW_TAG_const_type      ? "const "
                               : tag == DW_TAG_volatile_type ? "volatile "
                                                             : "_Atomic ";
      auto target = type_of(*type);
      if (target && dwarf_tag(&*target) == DW_TAG_pointer_type) return next(word + inner);
      // gcc qualifies both an array and its elements.
      const std::string rest = next(inner);
      return rest.starts_with(word) ? rest : word + rest;
    }
    case DW_TAG_array_type: {
      std::string array = grouped;
      for (const std::uint64_t length : dimensions_of(*type))
        array += '[' + (length == 0 ? "" : std::to_string(length)) + ']';
      return next(array);
    }
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type: {
      Dwarf_Die unit;
      const bool needs_keyword =
          name.empty() || (dwarf_diecu(&*type, &unit, nullptr, nullptr) != nullptr && is_c_unit(unit));
      const char* keyword = tag == DW_TAG_structure_type ? "struct "
                            : tag == DW_TAG_union_type   ? "union "
                                                         : "enum ";
      return named((needs_keyword ? keyword : "") + (name.empty() ? "{...}" : name));
    }
    default: return named(name.empty() ? "{...}" : name);
  }
}

bool is_atomic_class(std::string_view name) {
  return name.starts_with("atomic<") || name.starts_with("__atomic_base<") || name == "atomic_flag" ||
         (name.starts_with("Atomic") && name.size() > 6);
}

std::optional<Dwarf_Die> enter_element(Dwarf_Die array, debuginfo::Place& place) {
  const auto element = type_of(array);
  const std::uint64_t size = element ? size_of_type(*element) : 0;
  if (size == 0) return std::nullopt;
  std::vector<std::uint64_t> lengths = dimensions_of(array);
  // Fortran's first index varies fastest.
  const bool by_columns = counts_from_one(array);
  if (!by_columns) std::ranges::reverse(lengths);
  std::uint64_t index = place.offset / size;
  std::string indexes;
  for (std::size_t level = 0; level < lengths.size(); ++level) {
    const bool is_last = level + 1 == lengths.size() || lengths[level] == 0;
    const std::uint64_t own = is_last ? index : index % lengths[level];
    indexes.insert(by_columns ? indexes.size() : 0, '[' + std::to_string(own + (by_columns ? 1 : 0)) + ']');
    if (is_last) break;
    index /= lengths[level];
  }
  place.path += indexes;
  place.offset %= size;
  return element;
}

std::optional<Dwarf_Die> enter_member(Dwarf_Die record, debuginfo::Place& place) {
  std::optional<Dwarf_Die> found;
  for_each_child(record, [&](Dwarf_Die& member) {
    const int tag = dwarf_tag(&member);
    if (found || (tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(&member, DW_AT_declaration) != 0 || dwarf_hasattr(&member, DW_AT_bit_size) != 0)
      return;
    const auto start = dwarf_hasattr(&member, DW_AT_data_member_location) != 0
                           ? number_of(member, DW_AT_data_member_location)
                           : 0;
    const auto type = type_of(member);
    if (!start || !type || place.offset < *start) return;
    const std::uint64_t size = size_of_type(*type);
    const bool is_flexible = size == 0 && shape_of_type(*type) == debuginfo::Variable::Shape::kArray;
    // An empty base has the size 1, and shares its place with a member.
    if ((!is_flexible && place.offset - *start >= size) || (tag == DW_TAG_inheritance && size == 1)) return;
    if (const std::string name = entry_name(member); !name.empty()) place.path += '.' + name;
    place.offset -= *start;
    found = type;
  });
  return found;
}

// Follows the entries that another stands for, up to one with the attribute.
bool find_attribute(Dwarf_Die& entry, unsigned attribute) {
  for (int depth = 0; depth < kMaxTypeDepth; ++depth) {
    if (dwarf_hasattr(&entry, attribute) != 0) return true;
    if (!follow(entry, DW_AT_abstract_origin) && !follow(entry, DW_AT_specification)) break;
  }
  return false;
}

}  // namespace

std::string entry_name(Dwarf_Die entry) {
  const char* name = find_attribute(entry, DW_AT_name) ? dwarf_diename(&entry) : nullptr;
  return name != nullptr ? name : "";
}

std::optional<Dwarf_Die> type_of(Dwarf_Die entry) {
  if (!find_attribute(entry, DW_AT_type) || !follow(entry, DW_AT_type)) return std::nullopt;
  follow(entry, DW_AT_signature);
  return entry;
}

std::optional<Dwarf_Die> plain_type(std::optional<Dwarf_Die> type) {
  for (int depth = 0; type && depth < kMaxTypeDepth; ++depth) {
    if (!is_alias_tag(dwarf_tag(&*type))) return type;
    type = type_of(*type);
  }
  return std::nullopt;
}

std::uint64_t size_of_type(Dwarf_Die type) {
  std::uint64_t count = 1;
  std::optional<Dwarf_Die> plain = plain_type(type);
  for (int depth = 0; plain && depth < kMaxTypeDepth; ++depth, plain = plain_type(type_of(*plain))) {
    const int tag = dwarf_tag(&*plain);
    auto size = number_of(*plain, DW_AT_byte_size);
    if (!size &&
        (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type))
      size = sizeof(Address);
    if (size) return __builtin_mul_overflow(count, *size, &count) ? 0 : count;
    const std::vector<std::uint64_t> lengths = dimensions_of(*plain);
    if (tag != DW_TAG_array_type || lengths.empty() || dwarf_hasattr(&*plain, DW_AT_byte_stride) != 0 ||
        dwarf_hasattr(&*plain, DW_AT_data_location) != 0)
      break;
    for (const std::uint64_t length : lengths) {
      if (__builtin_mul_overflow(count, length, &count)) return 0;
    }
  }
  return 0;
}

debuginfo::Variable::Shape shape_of_type(Dwarf_Die type) {
  using enum debuginfo::Variable::Shape;
  auto plain = plain_type(type);
  const int tag = plain ? dwarf_tag(&*plain) : 0;
  return tag == DW_TAG_array_type || tag == DW_TAG_string_type ? kArray
         : is_record_tag(tag)                                  ? kRecord
                                                               : kScalar;
}

bool holds_record(Dwarf_Die type) {
  std::optional<Dwarf_Die> plain = plain_type(type);
  for (int depth = 0; plain && depth < kMaxTypeDepth; ++depth, plain = plain_type(type_of(*plain))) {
    if (dwarf_tag(&*plain) != DW_TAG_array_type) return is_record_tag(dwarf_tag(&*plain));
  }
  return true;
}

std::string spell_declaration(std::optional<Dwarf_Die> type, const std::string& name) {
  return declare(type, name, 0);
}

void descend_to_member(Dwarf_Die type, debuginfo::Place& place) {
  std::optional<Dwarf_Die> next = type;
  for (int depth = 0; next && depth < kMaxTypeDepth; ++depth) {
    const int tag = dwarf_tag(&*next);
    place.is_atomic = tag == DW_TAG_atomic_type || (is_record_tag(tag) && is_atomic_class(entry_name(*next)));
    // An atomic's own members say nothing.
    if (place.is_atomic) return;
    next = is_alias_tag(tag)          ? type_of(*next)
           : tag == DW_TAG_array_type ? enter_element(*next, place)
           : is_record_tag(tag)       ? enter_member(*next, place)
                                      : std::nullopt;
  }
}

}  // namespace mylna::dwarf
