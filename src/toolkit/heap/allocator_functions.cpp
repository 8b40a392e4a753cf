#include "toolkit/heap/allocator_functions.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace mylna::toolkit {
namespace {

using enum AllocatorFunction::Operation;
using enum AllocatorFunction::Trait;
using enum AllocatorLibrary;
using enum Family;

constexpr AllocatorFunction c_function(std::string_view symbol, AllocatorFunction::Operation operation,
                                       std::string_view parameters, int traits = 0) {
  return allocator_function(symbol, symbol, operation, kMalloc, parameters, traits);
}

constexpr AllocatorFunction mimalloc_new(std::string_view symbol, AllocatorFunction::Operation operation,
                                         std::string_view parameters) {
  return allocator_function(symbol, symbol, operation, kNew, parameters, kAnyFamily | kKeepsEmpty);
}

// Of functions that share an address, the first names it. The intercepts object has each symbol.
constexpr auto kFunctions = std::to_array<AllocatorFunction>({
    c_function("malloc", kAllocate, "s"),
    c_function("free", kFree, "p"),
    c_function("calloc", kAllocate, "ns", kZeroes),
    c_function("realloc", kReallocate, "ps"),
    c_function("reallocarray", kReallocate, "pns"),
    c_function("memalign", kAllocate, "as", kLooseAlignment),
    c_function("aligned_alloc", kAllocate, "as"),
    c_function("posix_memalign", kAllocate, "ras"),
    c_function("valloc", kAllocate, "s", kPageAligned),
    c_function("pvalloc", kAllocate, "s", kPageAligned | kWholePages),
    c_function("cfree", kFree, "p"),
    c_function("free_sized", kFree, "ps"),
    c_function("free_aligned_sized", kFree, "pas"),
    c_function("malloc_usable_size", kUsableSize, "p"),
    c_function("mallocx", kAllocate, "sf"),
    c_function("rallocx", kReallocate, "psf"),
    c_function("xallocx", kUsableSize, "p"),
    c_function("sallocx", kUsableSize, "p"),
    c_function("nallocx", kRoundSize, "s"),
    c_function("dallocx", kFree, "p"),
    c_function("sdallocx", kFree, "p"),
    c_function("mallctl", kControl, "p"),
    allocator_function("_Znwm", "__builtin_new", kAllocate, kNew, "s"),
    allocator_function("_Znam", "__builtin_vec_new", kAllocate, kNewArray, "s"),
    allocator_function("_ZnwmRKSt9nothrow_t", "__builtin_new", kAllocate, kNew, "s"),
    allocator_function("_ZnamRKSt9nothrow_t", "__builtin_vec_new", kAllocate, kNewArray, "s"),
    allocator_function("_ZnwmSt11align_val_t", "__builtin_new_aligned", kAllocate, kNew, "sa"),
    allocator_function("_ZnamSt11align_val_t", "__builtin_vec_new_aligned", kAllocate, kNewArray, "sa"),
    allocator_function("_ZnwmSt11align_val_tRKSt9nothrow_t", "__builtin_new_aligned", kAllocate, kNew, "sa"),
    allocator_function("_ZnamSt11align_val_tRKSt9nothrow_t", "__builtin_vec_new_aligned", kAllocate,
                       kNewArray, "sa"),
    allocator_function("_ZdlPv", "delete", kFree, kNew, "p"),
    allocator_function("_ZdaPv", "delete[]", kFree, kNewArray, "p"),
    allocator_function("_ZdlPvm", "delete", kFree, kNew, "ps"),
    allocator_function("_ZdaPvm", "delete[]", kFree, kNewArray, "ps"),
    allocator_function("_ZdlPvRKSt9nothrow_t", "delete", kFree, kNew, "p"),
    allocator_function("_ZdaPvRKSt9nothrow_t", "delete[]", kFree, kNewArray, "p"),
    allocator_function("_ZdlPvSt11align_val_t", "delete", kFree, kNew, "pa"),
    allocator_function("_ZdaPvSt11align_val_t", "delete[]", kFree, kNewArray, "pa"),
    allocator_function("_ZdlPvmSt11align_val_t", "delete", kFree, kNew, "psa"),
    allocator_function("_ZdaPvmSt11align_val_t", "delete[]", kFree, kNewArray, "psa"),
    allocator_function("_ZdlPvSt11align_val_tRKSt9nothrow_t", "delete", kFree, kNew, "pa"),
    allocator_function("_ZdaPvSt11align_val_tRKSt9nothrow_t", "delete[]", kFree, kNewArray, "pa"),
    c_function("mi_malloc_aligned", kAllocate, "sa", kKeepsEmpty),
    c_function("mi_malloc_aligned_at", kAllocate, "sao", kKeepsEmpty),
    c_function("mi_zalloc", kAllocate, "s", kKeepsEmpty | kZeroes),
    c_function("mi_zalloc_aligned", kAllocate, "sa", kKeepsEmpty | kZeroes),
    c_function("mi_zalloc_aligned_at", kAllocate, "sao", kKeepsEmpty | kZeroes),
    c_function("mi_calloc_aligned", kAllocate, "nsa", kKeepsEmpty | kZeroes),
    c_function("mi_calloc_aligned_at", kAllocate, "nsao", kKeepsEmpty | kZeroes),
    c_function("mi_realloc_aligned", kReallocate, "psa", kKeepsEmpty),
    c_function("mi_realloc_aligned_at", kReallocate, "psao", kKeepsEmpty),
    c_function("mi_rezalloc", kReallocate, "ps", kKeepsEmpty | kZeroes),
    c_function("mi_rezalloc_aligned", kReallocate, "psa", kKeepsEmpty | kZeroes),
    c_function("mi_rezalloc_aligned_at", kReallocate, "psao", kKeepsEmpty | kZeroes),
    c_function("mi_recalloc", kReallocate, "pns", kKeepsEmpty | kZeroes),
    c_function("mi_recalloc_aligned", kReallocate, "pnsa", kKeepsEmpty | kZeroes),
    c_function("mi_recalloc_aligned_at", kReallocate, "pnsao", kKeepsEmpty | kZeroes),
    c_function("mi_mallocn", kAllocate, "ns"),
    c_function("mi_reallocn", kReallocate, "pns", kKeepsEmpty),
    c_function("mi_reallocf", kReallocate, "ps", kKeepsEmpty | kFreesOnFailure),
    c_function("mi_malloc_small", kAllocate, "s"),
    c_function("mi_zalloc_small", kAllocate, "s", kZeroes),
    c_function("mi_heap_malloc", kAllocate, "hs", kKeepsEmpty),
    c_function("mi_heap_malloc_aligned", kAllocate, "hsa", kKeepsEmpty),
    c_function("mi_heap_malloc_aligned_at", kAllocate, "hsao", kKeepsEmpty),
    c_function("mi_heap_zalloc", kAllocate, "hs", kKeepsEmpty | kZeroes),
    c_function("mi_heap_zalloc_aligned", kAllocate, "hsa", kKeepsEmpty | kZeroes),
    c_function("mi_heap_zalloc_aligned_at", kAllocate, "hsao", kKeepsEmpty | kZeroes),
    c_function("mi_heap_calloc", kAllocate, "hns", kKeepsEmpty | kZeroes),
    c_function("mi_heap_calloc_aligned", kAllocate, "hnsa", kKeepsEmpty | kZeroes),
    c_function("mi_heap_calloc_aligned_at", kAllocate, "hnsao", kKeepsEmpty | kZeroes),
    c_function("mi_heap_realloc", kReallocate, "hps", kKeepsEmpty),
    c_function("mi_heap_realloc_aligned", kReallocate, "hpsa", kKeepsEmpty),
    c_function("mi_heap_realloc_aligned_at", kReallocate, "hpsao", kKeepsEmpty),
    c_function("mi_heap_rezalloc", kReallocate, "hps", kKeepsEmpty | kZeroes),
    c_function("mi_heap_rezalloc_aligned", kReallocate, "hpsa", kKeepsEmpty | kZeroes),
    c_function("mi_heap_rezalloc_aligned_at", kReallocate, "hpsao", kKeepsEmpty | kZeroes),
    c_function("mi_heap_recalloc", kReallocate, "hpns", kKeepsEmpty | kZeroes),
    c_function("mi_heap_recalloc_aligned", kReallocate, "hpnsa", kKeepsEmpty | kZeroes),
    c_function("mi_heap_recalloc_aligned_at", kReallocate, "hpnsao", kKeepsEmpty | kZeroes),
    c_function("mi_heap_mallocn", kAllocate, "hns"),
    c_function("mi_heap_reallocn", kReallocate, "hpns", kKeepsEmpty),
    c_function("mi_heap_reallocf", kReallocate, "hps", kKeepsEmpty | kFreesOnFailure),
    c_function("mi_heap_malloc_small", kAllocate, "hs"),
    c_function("mi_heap_zalloc_small", kAllocate, "hs", kZeroes),
    c_function("mi_free_size", kFree, "p"),
    c_function("mi_free_aligned", kFree, "p"),
    c_function("mi_free_size_aligned", kFree, "p"),
    c_function("mi_cfree", kFree, "p", kIgnoresStrangers),
    c_function("mi_expand", kExpand, "ps"),
    c_function("mi_is_in_heap_region", kOwns, "p"),
    c_function("mi_heap_contains_block", kOwns, "hp"),
    c_function("mi_heap_set_default", kSetDefaultPool, "h"),
    c_function("mi_heap_delete", kDeletePool, "h"),
    c_function("mi_heap_destroy", kDestroyPool, "h"),
    c_function("mi_heap_next_block", kNextInPool, "hp"),
    c_function("mi_heap_visit_blocks", kInGuest, "h"),
    c_function("mi_strdup", kInGuest, ""),
    c_function("mi_strndup", kInGuest, ""),
    c_function("mi_heap_strdup", kInGuest, "h"),
    c_function("mi_heap_strndup", kInGuest, "h"),
    c_function("mi_reallocarr", kInGuest, ""),
    mimalloc_new("mi_new", kAllocate, "s"),
    mimalloc_new("mi_new_nothrow", kAllocate, "s"),
    mimalloc_new("mi_new_n", kAllocate, "ns"),
    mimalloc_new("mi_new_aligned", kAllocate, "sa"),
    mimalloc_new("mi_new_aligned_nothrow", kAllocate, "sa"),
    mimalloc_new("mi_new_realloc", kReallocate, "ps"),
    mimalloc_new("mi_new_reallocn", kReallocate, "pns"),
    mimalloc_new("mi_heap_alloc_new", kAllocate, "hs"),
    mimalloc_new("mi_heap_alloc_new_n", kAllocate, "hns"),
    c_function("_ZN22TCMallocImplementation16GetAllocatedSizeEPKv", kUsableSize, "tp"),
    c_function("_ZN22TCMallocImplementation25GetEstimatedAllocatedSizeEm", kRoundSize, "ts"),
    c_function("_ZN22TCMallocImplementation12GetOwnershipEPKv", kOwns, "tp"),
    c_function("scalable_realloc", kReallocate, "ps", kGivesNullForEmpty),
    c_function("scalable_aligned_malloc", kAllocate, "sa", kGivesNullForEmpty),
    c_function("scalable_aligned_realloc", kReallocate, "psa", kGivesNullForEmpty),
});
static_assert(kFunctions.size() < UINT8_MAX);

struct Alias {
  std::string_view symbol, function;
  AllocatorLibrary library;
};
constexpr auto kAliases = std::to_array<Alias>({
    {"__libc_valloc", "valloc", kMimalloc},
    {"__libc_pvalloc", "pvalloc", kMimalloc},
    {"__libc_memalign", "memalign", kMimalloc},
    {"__posix_memalign", "posix_memalign", kMimalloc},
    {"_aligned_malloc", "aligned_alloc", kMimalloc},
    {"vfree", "free", kMimalloc},
    {"reallocf", "mi_reallocf", kMimalloc},
    {"reallocarr", "mi_reallocarr", kMimalloc},
    {"malloc_size", "malloc_usable_size", kMimalloc},
    {"malloc_good_size", "nallocx", kMimalloc},
    {"mi_usable_size", "malloc_usable_size", kMimalloc},
    {"mi_malloc_size", "malloc_usable_size", kMimalloc},
    {"mi_good_size", "nallocx", kMimalloc},
    {"mi_malloc_good_size", "nallocx", kMimalloc},
    {"mi__expand", "mi_expand", kMimalloc},
    {"mi_aligned_recalloc", "mi_recalloc_aligned", kMimalloc},
    {"mi_aligned_offset_recalloc", "mi_recalloc_aligned_at", kMimalloc},
    {"mi_check_owned", "mi_is_in_heap_region", kMimalloc},
    {"mi_heap_check_owned", "mi_heap_contains_block", kMimalloc},
    {"tc_malloc_size", "malloc_usable_size", kTcmalloc},
    {"tc_malloc_skip_new_handler", "malloc", kTcmalloc},
    {"tc_new", "_Znwm", kTcmalloc},
    {"tc_new_nothrow", "_ZnwmRKSt9nothrow_t", kTcmalloc},
    {"tc_new_aligned", "_ZnwmSt11align_val_t", kTcmalloc},
    {"tc_new_aligned_nothrow", "_ZnwmSt11align_val_tRKSt9nothrow_t", kTcmalloc},
    {"tc_delete", "_ZdlPv", kTcmalloc},
    {"tc_delete_sized", "_ZdlPvm", kTcmalloc},
    {"tc_delete_nothrow", "_ZdlPvRKSt9nothrow_t", kTcmalloc},
    {"tc_delete_aligned", "_ZdlPvSt11align_val_t", kTcmalloc},
    {"tc_delete_sized_aligned", "_ZdlPvmSt11align_val_t", kTcmalloc},
    {"tc_delete_aligned_nothrow", "_ZdlPvSt11align_val_tRKSt9nothrow_t", kTcmalloc},
    {"tc_newarray", "_Znam", kTcmalloc},
    {"tc_newarray_nothrow", "_ZnamRKSt9nothrow_t", kTcmalloc},
    {"tc_newarray_aligned", "_ZnamSt11align_val_t", kTcmalloc},
    {"tc_newarray_aligned_nothrow", "_ZnamSt11align_val_tRKSt9nothrow_t", kTcmalloc},
    {"tc_deletearray", "_ZdaPv", kTcmalloc},
    {"tc_deletearray_sized", "_ZdaPvm", kTcmalloc},
    {"tc_deletearray_nothrow", "_ZdaPvRKSt9nothrow_t", kTcmalloc},
    {"tc_deletearray_aligned", "_ZdaPvSt11align_val_t", kTcmalloc},
    {"tc_deletearray_sized_aligned", "_ZdaPvmSt11align_val_t", kTcmalloc},
    {"tc_deletearray_aligned_nothrow", "_ZdaPvSt11align_val_tRKSt9nothrow_t", kTcmalloc},
    {"scalable_aligned_free", "free", kTbb},
    {"scalable_msize", "malloc_usable_size", kTbb},
    {"__TBB_malloc_safer_free", "free", kTbb},
    {"__TBB_malloc_safer_msize", "malloc_usable_size", kTbb},
    {"__TBB_malloc_safer_aligned_msize", "malloc_usable_size", kTbb},
    {"__TBB_malloc_safer_realloc", "scalable_realloc", kTbb},
    {"__TBB_malloc_safer_aligned_realloc", "scalable_aligned_realloc", kTbb},
});

// Behind one of these, a name without one means the same. _rjem_ is that of jemalloc's Rust crate.
constexpr auto kPrefixes = std::to_array<std::pair<std::string_view, AllocatorLibrary>>({
    {"je_", kJemalloc},
    {"_rjem_", kJemalloc},
    {"tc_", kTcmalloc},
    {"_ZN22TCMalloc", kTcmalloc},
    {"mi_", kMimalloc},
    {"scalable_", kTbb},
});

std::pair<std::string_view, AllocatorLibrary> prefix_of(std::string_view symbol) {
  for (const auto& prefix : kPrefixes) {
    if (symbol.starts_with(prefix.first)) return prefix;
  }
  return {"", kAny};
}

bool defines(const debuginfo::ElfImage::SymbolTable& table, std::string_view name) {
  return std::any_of(table.entries.begin(), table.entries.end(), [&](const Elf64_Sym& entry) {
    return entry.st_shndx != SHN_UNDEF && table.name_of(entry) == name;
  });
}

}  // namespace

std::span<const AllocatorFunction> allocator_functions() { return kFunctions; }

std::optional<AllocatorName> match_allocator_name(std::string_view symbol) {
  static const auto by_symbol = [] {
    std::unordered_map<std::string_view, AllocatorName> table(kFunctions.size() + kAliases.size());
    std::uint8_t index = 0;
    for (const AllocatorFunction& function : kFunctions)
      table[function.symbol] = {index++, prefix_of(function.symbol).second};
    for (const Alias& alias : kAliases)
      table[alias.symbol] = {table.at(alias.function).function, alias.library};
    return table;
  }();
  if (symbol.starts_with("_Z") && !symbol.starts_with("_Zn") && !symbol.starts_with("_Zd") &&
      !symbol.starts_with("_ZN22TC"))
    return std::nullopt;
  if (const auto found = by_symbol.find(symbol); found != by_symbol.end()) return found->second;
  const auto [prefix, library] = prefix_of(symbol);
  const auto found = prefix.empty() ? by_symbol.end() : by_symbol.find(symbol.substr(prefix.size()));
  if (found == by_symbol.end() || found->second.library != kAny) return std::nullopt;
  return AllocatorName{found->second.function, library};
}

bool is_c_library(const guest::Module& module, const debuginfo::ElfImage& image) {
  using enum guest::Module::Role;
  if (module.role == kProgram)
    return image.interpreter().empty() && defines(image.static_symbols(), "__libc_start_main");
  if (module.role == kInterpreter) return defines(image.dynamic_symbols(), "__libc_start_main");
  return module.soname.starts_with("libc.so") || module.soname.starts_with("libc.musl");
}

}  // namespace mylna::toolkit
