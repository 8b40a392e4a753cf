#include "dwarf/dwarf_package.h"

#include <dwarf.h>

#include <array>

namespace mylna::dwarf {
namespace {

// The sections by the number of their column: in GNU's index, which has version 2, and in that of DWARF 5.
constexpr std::array<std::string_view, 9> kGnuColumns{"", "info", "", "abbrev", "", "loc", "str_offsets"};
constexpr std::array<std::string_view, 9> kStandardColumns{"",         "info",        "", "abbrev",  "",
                                                           "loclists", "str_offsets", "", "rnglists"};

// .debug_cu_index: a header, a hash table from the units' ids to rows, and tables of offsets and of sizes.
class UnitIndex {
 public:
  explicit UnitIndex(Bytes bytes) : bytes_(bytes), columns_(word(1)), rows_(word(2)), slots_(word(3)) {}

  // Counted from 1; 0 if there is none.
  std::uint64_t row_of(std::uint64_t id) const {
    if (slots_ > bytes_.size() || columns_ > kStandardColumns.size()) return 0;
    const std::uint64_t mask = slots_ - 1;
    for (std::uint64_t probe = 0, slot = id & mask; probe < slots_; ++probe) {
      const std::uint64_t row = word(kHeaderWords + 2 * slots_ + slot);
      if (row == 0 || number_at<std::uint64_t>(bytes_, 4 * kHeaderWords + 8 * slot) == id) return row;
      slot = (slot + ((id >> 32 & mask) | 1)) & mask;
    }
    return 0;
  }

  std::uint64_t columns() const { return columns_; }
  std::string_view section_of(std::uint64_t column) const {
    const auto& names = number_at<std::uint16_t>(bytes_, 0) == 2 ? kGnuColumns : kStandardColumns;
    return cell(0, column) < names.size() ? names[cell(0, column)] : "";
  }
  Bytes part(Bytes section, std::uint64_t row, std::uint64_t column) const {
    const Bytes rest = bytes_from(section, cell(row, column));
    return rest.first(std::min(rest.size(), cell(rows_ + row, column)));
  }

 private:
  static constexpr std::uint64_t kHeaderWords = 4;

  std::uint64_t word(std::uint64_t index) const { return number_at<std::uint32_t>(bytes_, 4 * index); }
  std::uint64_t cell(std::uint64_t row, std::uint64_t column) const {
    return word(kHeaderWords + 3 * slots_ + row * columns_ + column);
  }

  Bytes bytes_;
  std::uint64_t columns_, rows_, slots_;
};

}  // namespace

DwarfPackage::DwarfPackage(const ElfFile& package, DwarfFile& program)
    : package_(package), program_(program) {}

std::optional<PackagedUnit> DwarfPackage::unit_for(Dwarf_Die& skeleton) {
  std::uint64_t id = 0;
  Dwarf_Half version = 0;
  dwarf_cu_info(skeleton.cu, &version, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
  const UnitIndex index(package_.section(".debug_cu_index"));
  const std::uint64_t row = index.row_of(id);
  if (row == 0) return std::nullopt;

  const auto base = [&](unsigned attribute) { return number_of(skeleton, attribute).value_or(0); };
  PackagedUnit unit;
  dwarf_lowpc(&skeleton, &unit.base_address);
  if (version < 5)
    unit.range_lists = bytes_from(program_.section(".debug_ranges"), base(DW_AT_GNU_ranges_base));
  // The addresses stay in the program. A unit without a skeleton takes them from the start of its own
  // section.
  std::vector<DwarfFile::Section> sections{
      {".debug_str.dwo", package_.section(".debug_str.dwo")},
      {".debug_addr.dwo", bytes_from(program_.section(".debug_addr"),
                                     base(version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base))}};
  for (std::uint64_t column = 0; column < index.columns(); ++column) {
    if (index.section_of(column).empty()) continue;
    const std::string name = ".debug_" + std::string(index.section_of(column)) + ".dwo";
    sections.push_back({name, index.part(package_.section(name), row, column)});
    if (index.section_of(column) == "rnglists") unit.range_lists = sections.back().bytes;
  }
  Dwarf* dwarf = units_.emplace_back(sections).dwarf();
  Dwarf_CU* first = nullptr;
  if (dwarf == nullptr || dwarf_get_units(dwarf, nullptr, &first, nullptr, nullptr, &unit.root, nullptr) != 0)
    return std::nullopt;
  return unit;
}

}  // namespace mylna::dwarf
