#include "tools/callgrind/function_bounds.h"

#include <algorithm>

#include "debuginfo/unwind_table.h"

namespace mylna::callgrind {
namespace {

using debuginfo::ElfImage;

void add_function_symbols(const ElfImage& image, std::vector<Range>& found) {
  using debuginfo::SymbolKind;
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    // A local name without a type or a size is a label.
    const bool is_label = symbol.kind == SymbolKind::kOther && symbol.size == 0 &&
                          symbol.binding == debuginfo::SymbolBinding::kLocal;
    if (symbol.kind != SymbolKind::kObject && !is_label)
      found.push_back(Range::sized(symbol.value, symbol.size));
  });
}

}  // namespace

FunctionBounds::FunctionBounds(const ElfImage& image) {
  std::vector<Range> found;
  const debuginfo::UnwindTable table(image);
  for (const auto& entry : table.entries()) found.push_back(Range::sized(entry.start, 0));
  add_function_symbols(image, found);
  // The dynamic linker's has neither a symbol nor an unwind entry.
  found.push_back(Range::sized(image.header().e_entry, 0));
  for (const Elf64_Shdr& section : image.sections()) {
    if ((section.sh_flags & SHF_EXECINSTR) == 0) continue;
    found.push_back(Range::sized(section.sh_addr, 0));
    const std::string_view name = image.section_name(section);
    if (!name.starts_with(".plt") && name != ".iplt") continue;
    const std::uint64_t size = image.contents(section).size();
    // Valgrind takes the stubs of .plt.got for functions.
    if (name != ".plt.got") plt.push_back(Range::sized(section.sh_addr, size));
    const std::uint64_t stub_size = section.sh_entsize == 8 ? 8 : 16;
    for (std::uint64_t offset = 0; offset < size; offset += stub_size)
      found.push_back(Range::sized(section.sh_addr + offset, 0));
  }
  std::sort(found.begin(), found.end(),
            [](Range a, Range b) { return a.start != b.start ? a.start < b.start : a.end > b.end; });

  const Range whole = image.load_range();
  starts.push_back(whole.start);
  Address covered = 0;
  for (const Range range : found) {
    if (!whole.contains(range.start) || (range.empty() && range.start < covered)) continue;
    // More than padding after a symbol is code without a name.
    if (covered > starts.back() && align_up(covered, 64) < range.start) starts.push_back(covered);
    if (range.start != starts.back()) starts.push_back(range.start);
    covered = std::max(covered, range.end);
  }
  starts.push_back(whole.end);
}

}  // namespace mylna::callgrind
