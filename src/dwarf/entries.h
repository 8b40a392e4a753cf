#pragma once

#include <elfutils/libdw.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>

#include "base/address.h"

// Reading debug entries, where elfutils needs help.
namespace mylna::dwarf {

using Bytes = std::span<const std::uint8_t>;

inline Bytes bytes_from(Bytes bytes, std::uint64_t offset) {
  return bytes.subspan(std::min(offset, bytes.size()));
}

// 0 past the end.
template <class Number>
Number number_at(Bytes bytes, std::uint64_t offset) {
  Number number = 0;
  if (bytes_from(bytes, offset).size() >= sizeof number) std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

// Deeper nesting of debug entries is taken for damage and not read.
inline constexpr int kMaxDieDepth = 1000;

template <class Visitor>
void for_each_child(Dwarf_Die& parent, Visitor&& visit) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child))
    visit(child);
}

std::optional<Dwarf_Word> number_of(Dwarf_Die& die, unsigned attribute_name);

// Moves `die` to the entry that its attribute refers to, if it has one.
bool follow(Dwarf_Die& die, unsigned attribute_name);

bool is_c_unit(Dwarf_Die& unit);

// A unit of a .dwp file, with what elfutils would take from its skeleton.
struct PackagedUnit {
  Dwarf_Die root{};
  Address base_address = 0;
  Bytes range_lists;
};

// The addresses of an entry's code, without what the linker dropped. `packaged` is its unit, if that is one.
void for_each_range(Dwarf_Die& die, const PackagedUnit* packaged, const std::function<void(Range)>& visit);

}  // namespace mylna::dwarf
