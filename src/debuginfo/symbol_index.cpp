#include "debuginfo/symbol_index.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <algorithm>
#include <tuple>

#include "debuginfo/names.h"
#include "debuginfo/plt.h"

namespace mylna::debuginfo {
namespace {

// Lower is better: the shortest name, a versioned one before the bare one, then the alphabet.
// So `malloc` beats `__libc_malloc`, and `f@@V2` beats `f@V1` and `f`.
auto alias_rank(std::string_view name) {
  const std::size_t version = name.find('@');
  return std::tuple(std::min(version, name.size()), version == std::string_view::npos, name);
}

bool looks_like_ada(std::string_view name) {
  return name.starts_with("_ada_") || (!name.starts_with('_') && name.find("__") != std::string_view::npos);
}

}  // namespace

std::optional<ElfImage> open_module_image(const std::string& path) {
  if (path != kVdsoPath) return ElfImage::open(path);
  auto* start = pointer_to(getauxval(AT_SYSINFO_EHDR));
  const bool mapped = start != nullptr && msync(start, kPageSize, MS_ASYNC) == 0;
  const auto head = mapped ? ElfImage::from_memory({start, sizeof(Elf64_Ehdr)}) : std::nullopt;
  if (!head) return std::nullopt;
  return ElfImage::from_memory({start, head->header().e_shoff + head->header().e_shnum * sizeof(Elf64_Shdr)});
}

SymbolIndex::SymbolIndex(std::vector<ElfImage> images, bool name_plt_stubs) : images_(std::move(images)) {
  for (const ElfImage& image : images_) {
    add_symbols(image, image.dynamic_symbols());
    add_symbols(image, image.static_symbols());
  }
  if (name_plt_stubs && !images_.empty()) add_plt_stubs();
  code_.index();
  data_.index();
}

void SymbolIndex::add_symbols(const ElfImage& image, const ElfImage::SymbolTable& table) {
  has_ada_ = has_ada_ || table.strings.find("__gnat_") != std::string_view::npos;
  const bool complete = table.entries.data() == image.static_symbols().entries.data();
  for (const Elf64_Sym& entry : table.entries) {
    const auto symbol = ElfImage::defined_symbol(table, entry);
    if (!symbol) continue;
    const Elf64_Shdr* section =
        entry.st_shndx < image.sections().size() ? &image.sections()[entry.st_shndx] : nullptr;
    const bool in_code = section != nullptr && (section->sh_flags & SHF_EXECINSTR) != 0;
    const bool is_data =
        symbol->kind == SymbolKind::kObject || (symbol->kind == SymbolKind::kOther && !in_code);
    if (symbol->size != 0) {
      (is_data ? data_ : code_).symbols.push_back({Range::sized(symbol->value, symbol->size), symbol->name});
    } else if (!is_data && in_code && complete) {
      // Assembly often states no size. Only a full table shows where the next function starts.
      code_.symbols.push_back({{symbol->value, section->sh_addr + section->sh_size}, symbol->name, false});
    }
  }
}

void SymbolIndex::add_plt_stubs() {
  code_.index();
  std::vector<Symbol> named;
  for (const PltStub& stub : find_plt_stubs(images_.front())) {
    const Symbol* resolver = stub.target.empty() ? code_.find(stub.resolver) : nullptr;
    const std::string_view target =
        resolver ? resolver->name.substr(0, resolver->name.find('@')) : stub.target;
    if (target.empty()) continue;
    named.push_back({stub.range, stub_names_.emplace_back(std::string(target) + "@plt")});
  }
  code_.symbols.insert(code_.symbols.end(), named.begin(), named.end());
}

void SymbolIndex::Table::index() {
  std::sort(symbols.begin(), symbols.end(), [](const Symbol& a, const Symbol& b) {
    if (a.range.start != b.range.start) return a.range.start < b.range.start;
    if (a.range.end != b.range.end) return a.range.end > b.range.end;
    return alias_rank(a.name) > alias_rank(b.name);
  });
  // Later ranges win, so nested symbols and better aliases do. A mere label yields to a sized symbol.
  Address next_start = ~Address{0};
  for (std::size_t i = symbols.size(); i-- > 0;) {
    if (i + 1 < symbols.size() && symbols[i + 1].range.start != symbols[i].range.start) {
      next_start = symbols[i + 1].range.start;
    }
    if (!symbols[i].sized) symbols[i].range.end = std::min(symbols[i].range.end, next_start);
  }
  std::stable_partition(symbols.begin(), symbols.end(), [](const Symbol& symbol) { return !symbol.sized; });
  std::vector<Range> ranges;
  ranges.reserve(symbols.size());
  for (const Symbol& symbol : symbols) ranges.push_back(symbol.range);
  by_address = RangeMap(ranges);
}

SymbolIndex::Symbol* SymbolIndex::Table::find(Address address) {
  const auto found = by_address.find(address);
  return found ? &symbols[*found] : nullptr;
}

const std::string& SymbolIndex::demangled(Symbol& symbol) const {
  if (symbol.demangled.empty()) {
    symbol.demangled =
        has_ada_ && looks_like_ada(symbol.name) ? demangle_ada(symbol.name) : demangle(symbol.name);
  }
  return symbol.demangled;
}

bool SymbolIndex::name_function(const Module& module, Frame& frame) {
  Symbol* symbol = code_.find(frame.pc - module.bias);
  frame.function = symbol ? std::string_view(demangled(*symbol)) : "";
  frame.linkage_name = symbol ? symbol->name : "";
  frame.function_start = symbol ? symbol->range.start + module.bias : 0;
  return symbol != nullptr;
}

std::optional<DataSymbol> SymbolIndex::data_symbol(const Module& module, Address address) {
  Symbol* symbol = data_.find(address - module.bias);
  if (symbol == nullptr) return std::nullopt;
  return DataSymbol{demangled(*symbol), std::string(symbol->name),
                    address - module.bias - symbol->range.start};
}

}  // namespace mylna::debuginfo
