#include "dwarf/entries.h"

#include <dwarf.h>

namespace mylna::dwarf {
namespace {

// DWARF 4: pairs of offsets from a base, which a pair that starts with all ones changes.
void for_each_pair(Bytes list, Address base, const std::function<void(Range)>& visit) {
  for (std::uint64_t at = 0;; at += 2 * sizeof(Address)) {
    const auto start = number_at<Address>(list, at);
    const auto end = number_at<Address>(list, at + sizeof(Address));
    if (start == 0 && end == 0) return;
    if (start == ~Address{0}) {
      base = end;
    } else {
      visit({base + start, base + end});
    }
  }
}

// DWARF 5, in 32-bit form: an index leads through a table of offsets behind the header.
std::ptrdiff_t offset_of_range_list(Bytes lists, Dwarf_Attribute& attribute) {
  constexpr std::uint64_t kHeaderSize = 12;
  if (attribute.form != DW_FORM_rnglistx) {
    return number_at<std::uint32_t>({attribute.valp, sizeof(std::uint32_t)}, 0);
  }
  attribute.form = DW_FORM_udata;
  Dwarf_Word index = 0;
  dwarf_formudata(&attribute, &index);
  return static_cast<std::ptrdiff_t>(kHeaderSize + number_at<std::uint32_t>(lists, kHeaderSize + 4 * index));
}

}  // namespace

std::optional<Dwarf_Word> number_of(Dwarf_Die& die, unsigned attribute_name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_formudata(dwarf_attr(&die, attribute_name, &attribute), &value) != 0) return std::nullopt;
  return value;
}

bool follow(Dwarf_Die& die, unsigned attribute_name) {
  Dwarf_Attribute attribute;
  if (dwarf_attr(&die, attribute_name, &attribute) == nullptr) return false;
  // elfutils looks for the target of DWARF 5's form in the wrong file. GNU's older form has the same bytes.
  if (attribute.form == DW_FORM_ref_sup4) attribute.form = DW_FORM_GNU_ref_alt;
  Dwarf_Die target;
  if (dwarf_formref_die(&attribute, &target) == nullptr) return false;
  die = target;
  return true;
}

bool is_c_unit(Dwarf_Die& unit) {
  constexpr int kC17 = 0x2C;
  const int language = dwarf_srclang(&unit);
  return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
         language == DW_LANG_C11 || language == kC17;
}

void for_each_range(Dwarf_Die& die, const PackagedUnit* packaged, const std::function<void(Range)>& visit) {
  // Linkers leave code that they dropped at address 0 or 1.
  const auto visit_kept = [&](Range range) {
    if (range.start > 1 && !range.empty()) visit(range);
  };
  Dwarf_Addr base = 0;
  std::ptrdiff_t at = 0;
  if (Dwarf_Attribute list; packaged != nullptr && dwarf_attr(&die, DW_AT_ranges, &list) != nullptr) {
    Dwarf_Half version = 0;
    dwarf_cu_info(die.cu, &version, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    base = packaged->base_address;
    at = offset_of_range_list(packaged->range_lists, list);
    if (version < 5) return for_each_pair(bytes_from(packaged->range_lists, at), base, visit_kept);
  }
  for (Range range; (at = dwarf_ranges(&die, at, &base, &range.start, &range.end)) > 0;) visit_kept(range);
}

}  // namespace mylna::dwarf
