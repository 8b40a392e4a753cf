#include "tool/allocator_functions.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

namespace mylna::tool {
namespace {

using enum AllocatorFunction::Operation;
using enum AllocatorFunction::Trait;
using enum Family;
constexpr std::int8_t kNo = AllocatorFunction::kNo;

// Of functions that share an address, the first names it. intercepts/allocator_names.S has each symbol.
constexpr auto kFunctions = std::to_array<AllocatorFunction>({
    {"malloc", "malloc", kAllocate, kMalloc, 0},
    {"free", "free", kFree, kMalloc},
    {"calloc", "calloc", kAllocate, kMalloc, 1, 0, kNo, kZeroes},
    {"realloc", "realloc", kReallocate, kMalloc, 1},
    {"reallocarray", "reallocarray", kReallocate, kMalloc, 2, 1},
    {"memalign", "memalign", kAllocate, kMalloc, 1, kNo, 0, kLooseAlignment},
    {"aligned_alloc", "aligned_alloc", kAllocate, kMalloc, 1, kNo, 0},
    {"posix_memalign", "posix_memalign", kAllocate, kMalloc, 2, kNo, 1, kStoresResult},
    {"valloc", "valloc", kAllocate, kMalloc, 0, kNo, kNo, kPageAligned},
    {"pvalloc", "pvalloc", kAllocate, kMalloc, 0, kNo, kNo, kPageAligned | kWholePages},
    {"cfree", "cfree", kFree, kMalloc},
    {"free_sized", "free_sized", kFree, kMalloc, 1},
    {"free_aligned_sized", "free_aligned_sized", kFree, kMalloc, 2, kNo, 1},
    {"malloc_usable_size", "malloc_usable_size", kUsableSize, kMalloc},
    {"mallocx", "mallocx", kAllocate, kMalloc, 0, kNo, 1, kJemallocFlags},
    {"rallocx", "rallocx", kReallocate, kMalloc, 1, kNo, 2, kJemallocFlags},
    {"xallocx", "xallocx", kResizeInPlace, kMalloc},
    {"sallocx", "sallocx", kUsableSize, kMalloc},
    {"nallocx", "nallocx", kRoundSize, kMalloc, 0},
    {"dallocx", "dallocx", kFree, kMalloc},
    {"sdallocx", "sdallocx", kFree, kMalloc},
    {"_Znwm", "__builtin_new", kAllocate, kNew, 0},
    {"_Znam", "__builtin_vec_new", kAllocate, kNewArray, 0},
    {"_ZnwmRKSt9nothrow_t", "__builtin_new", kAllocate, kNew, 0},
    {"_ZnamRKSt9nothrow_t", "__builtin_vec_new", kAllocate, kNewArray, 0},
    {"_ZnwmSt11align_val_t", "__builtin_new_aligned", kAllocate, kNew, 0, kNo, 1},
    {"_ZnamSt11align_val_t", "__builtin_vec_new_aligned", kAllocate, kNewArray, 0, kNo, 1},
    {"_ZnwmSt11align_val_tRKSt9nothrow_t", "__builtin_new_aligned", kAllocate, kNew, 0, kNo, 1},
    {"_ZnamSt11align_val_tRKSt9nothrow_t", "__builtin_vec_new_aligned", kAllocate, kNewArray, 0, kNo, 1},
    {"_ZdlPv", "delete", kFree, kNew},
    {"_ZdaPv", "delete[]", kFree, kNewArray},
    {"_ZdlPvm", "delete", kFree, kNew, 1},
    {"_ZdaPvm", "delete[]", kFree, kNewArray, 1},
    {"_ZdlPvRKSt9nothrow_t", "delete", kFree, kNew},
    {"_ZdaPvRKSt9nothrow_t", "delete[]", kFree, kNewArray},
    {"_ZdlPvSt11align_val_t", "delete", kFree, kNew, kNo, kNo, 1},
    {"_ZdaPvSt11align_val_t", "delete[]", kFree, kNewArray, kNo, kNo, 1},
    {"_ZdlPvmSt11align_val_t", "delete", kFree, kNew, 1, kNo, 2},
    {"_ZdaPvmSt11align_val_t", "delete[]", kFree, kNewArray, 1, kNo, 2},
    {"_ZdlPvSt11align_val_tRKSt9nothrow_t", "delete", kFree, kNew, kNo, kNo, 1},
    {"_ZdaPvSt11align_val_tRKSt9nothrow_t", "delete[]", kFree, kNewArray, kNo, kNo, 1},
});

// jemalloc's, its Rust crate's, tcmalloc's and mimalloc's.
constexpr std::array<std::string_view, 4> kPrefixes{"je_", "_rjem_", "tc_", "mi_"};

struct Match {
  std::uint8_t function;
  bool prefixed;
};

std::optional<Match> match_function(std::string_view name) {
  static const auto by_symbol = [] {
    std::unordered_map<std::string_view, std::uint8_t> table;
    for (std::size_t index = 0; index < kFunctions.size(); ++index) table[kFunctions[index].symbol] = index;
    for (const std::string_view alias : {"usable_size", "malloc_size"})
      table[alias] = table["malloc_usable_size"];
    return table;
  }();
  if (name.starts_with("_Z") && !name.starts_with("_Zn") && !name.starts_with("_Zd")) return std::nullopt;
  const auto* prefix = std::find_if(kPrefixes.begin(), kPrefixes.end(),
                                    [name](std::string_view each) { return name.starts_with(each); });
  const bool prefixed = prefix != kPrefixes.end();
  if (prefixed) name.remove_prefix(prefix->size());
  const auto found = by_symbol.find(name);
  if (found == by_symbol.end() || (!prefixed && kFunctions[found->second].symbol != name))
    return std::nullopt;
  return Match{found->second, prefixed};
}

bool defines(const debuginfo::ElfImage::SymbolTable& table, std::string_view name) {
  return std::any_of(table.entries.begin(), table.entries.end(), [&](const Elf64_Sym& entry) {
    return entry.st_shndx != SHN_UNDEF && table.name_of(entry) == name;
  });
}

}  // namespace

std::span<const AllocatorFunction> allocator_functions() { return kFunctions; }

bool is_c_library(const guest::Module& module, const debuginfo::ElfImage& image) {
  using enum guest::Module::Role;
  if (module.role == kProgram)
    return image.interpreter().empty() && defines(image.static_symbols(), "__libc_start_main");
  if (module.role == kInterpreter) return defines(image.dynamic_symbols(), "__libc_start_main");
  return module.soname.starts_with("libc.so") || module.soname.starts_with("libc.musl");
}

std::vector<FoundAllocator> AllocatorFinder::find(const guest::Module& module,
                                                  const debuginfo::ElfImage& image) {
  const bool c_library = is_c_library(module, image);
  if (module.role == guest::Module::Role::kOurs ||
      (module.role == guest::Module::Role::kInterpreter && !c_library))
    return {};
  std::map<Address, FoundAllocator> by_address;
  bool has_prefixed = false;
  bool has_malloc = false;
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    if (symbol.kind != debuginfo::SymbolKind::kFunction) return;
    const auto match = match_function(symbol.unversioned_name());
    if (!match || (symbol.binding == debuginfo::SymbolBinding::kLocal && !c_library && !match->prefixed))
      return;
    const AllocatorFunction& function = kFunctions[match->function];
    has_prefixed |= match->prefixed || function.has(kJemallocFlags);
    has_malloc |= match->function == 0;
    const Address address = symbol.value + module.bias;
    FoundAllocator& found =
        by_address.try_emplace(address, FoundAllocator{address, match->function}).first->second;
    const AllocatorFunction& other = kFunctions[found.function];
    found.ambiguous |= other.family != function.family || other.size != function.size ||
                       other.alignment != function.alignment;
    found.function = std::min(found.function, match->function);
  });

  const bool standard_library = module.soname.starts_with("libstdc++") || module.soname.starts_with("libc++");
  const bool owns_operators =
      !standard_library && (!has_malloc || module.role == guest::Module::Role::kProgram);
  std::vector<FoundAllocator> found;
  for (auto [address, allocator] : by_address) {
    const bool is_operator = kFunctions[allocator.function].family != kMalloc;
    if (is_operator && owns_operators) program_has_operators_ = true;
    // A lone `free` or `mi_realloc` is some other function of that name.
    if (is_operator ? program_has_operators_ : !has_malloc) continue;
    allocator.has_own_blocks = has_prefixed;
    found.push_back(allocator);
  }
  return found;
}

}  // namespace mylna::tool
