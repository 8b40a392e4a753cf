#include "tools/helgrind/code/code_map.h"

#include <algorithm>

#include "toolkit/heap/allocator_functions.h"
#include "toolkit/heap/stripped_glibc.h"

namespace mylna::helgrind {
namespace {

bool is_named(const guest::Module& module, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view each) { return module.soname.starts_with(each); });
}

// Linkers lay a static program out in the order of its inputs, and the C library comes last. Its first member
// to be needed is the one that calls main.
Range static_c_library(const guest::Module& module, const debuginfo::ElfImage& image) {
  Address start = ~Address{0}, main = 0;
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    if (symbol.name == "__libc_start_main" || symbol.name == "__libc_start_call_main" ||
        symbol.name == "__pthread_initialize_minimal")
      start = std::min(start, symbol.value);
    if (symbol.name == "main") main = symbol.value;
  });
  const Elf64_Shdr* const text = image.find_section(".text");
  if (text == nullptr || main > start) return {};
  return {start + module.bias, text->sh_addr + text->sh_size + module.bias};
}

// The C++ library's own code for these has no atomics.
bool is_container_code(std::string_view function) {
  return function.starts_with("std::__cxx11::basic_string<") || function.starts_with("std::_Rb_tree_") ||
         function.starts_with("std::__detail::_List_node_base::");
}

}  // namespace

// A program may hold the library's, by copy relocations or by static linking.
void CodeMap::add_standard_streams(const guest::Module& module, const debuginfo::ElfImage& image) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog", "_ZSt5wcout", "_ZSt5wcerr", "_ZSt5wclog", "_ZNSt3__14coutE",
       "_ZNSt3__14cerrE", "_ZNSt3__14clogE", "_ZN12_GLOBAL__N_17ctype_cE"});
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    if (symbol.kind == debuginfo::SymbolKind::kObject &&
        std::ranges::count(kNames, symbol.unversioned_name()) != 0)
      shared_objects_.push_back(Range::sized(symbol.value + module.bias, symbol.size));
  });
}

void CodeMap::add_library(Range range) {
  if (range.empty() || library_count_ == libraries_.size()) return;
  libraries_[library_count_] = range;
  ++library_count_;
}

void CodeMap::on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image) {
  using enum guest::Module::Role;
  const std::lock_guard lock(mutex_);
  const bool has_c_library = toolkit::is_c_library(module, image);
  if (module.role == kOurs) {
    ours_ = module.range;
  } else if (module.role == kInterpreter || module.path == debuginfo::kVdsoPath ||
             is_named(module, {"ld-linux", "ld-musl", "libpthread.so", "libdl.so", "librt.so", "libnss_",
                               "libresolv.so"})) {
    add_library(module.range);
  } else if (has_c_library) {
    add_library(module.role == kProgram ? static_c_library(module, image) : module.range);
  } else if (module.role == kProgram && image.interpreter().empty()) {
    for (const Range function : toolkit::find_scanning_functions(image))
      scanning_functions_.push_back({function.start + module.bias, function.end + module.bias});
  }
  if (has_c_library && syscall_function_.empty()) {
    image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
      if (symbol.unversioned_name() == "syscall")
        syscall_function_ = Range::sized(symbol.value + module.bias, symbol.size);
    });
  }
  const bool is_cxx_library = is_named(module, {"libstdc++.so", "libc++.so"});
  if (is_cxx_library || module.role == kProgram) add_standard_streams(module, image);
  // The system's libraries are not asked about in advance: that might fetch the debug files of each.
  const bool has_dwarf =
      image.find_section(".debug_line") != nullptr || image.find_section(".zdebug_line") != nullptr;
  const bool has_debug_file = image.find_section(".gnu_debuglink") != nullptr &&
                              !module.path.starts_with("/usr/") && !module.path.starts_with("/lib");
  modules_[module.range.end] = {
      module, is_named(module, {"libgomp", "libomp", "libiomp", "libatomic.so", "libtbb", "libgcc_s.so"}),
      is_cxx_library, module.role != kOurs && (has_dwarf || has_debug_file)};
}

void CodeMap::on_module_unloaded(const guest::Module& module) {
  const std::lock_guard lock(mutex_);
  modules_.erase(module.range.end);
  std::ranges::replace(libraries_, module.range, Range{});
  atomic_variables_.clear();
  ctype_sites_.clear();
  std::erase_if(shared_objects_, [&](Range each) { return module.range.contains(each); });
}

CodeMap::Module* CodeMap::module_at(Address address) {
  const auto found = modules_.upper_bound(address);
  return found != modules_.end() && found->second.module.range.contains(address) ? &found->second : nullptr;
}

bool CodeMap::is_runtime(Address pc) {
  const std::lock_guard lock(mutex_);
  const Module* const module = module_at(pc);
  return module != nullptr && module->is_runtime;
}

bool CodeMap::reads_past_ends(Address pc) const {
  const auto next = std::ranges::upper_bound(scanning_functions_, pc, {}, &Range::end);
  return next != scanning_functions_.end() && next->contains(pc);
}

bool CodeMap::is_constant(Range range) const {
  const auto mapping = process_.space.find(range.start);
  return mapping && mapping->allows(PROT_READ) && !mapping->allows(PROT_WRITE) &&
         mapping->range.contains(range);
}

PrivateFrames::Frame CodeMap::frame_at(Address pc) {
  const std::lock_guard lock(mutex_);
  Module* const module = module_at(pc);
  if (module == nullptr) return {};
  if (!module->frames) {
    const auto image = module->module.image();
    if (!image) return {};
    module->frames = std::make_unique<PrivateFrames>(*image, module->module.bias);
  }
  return module->frames->frame_at(pc);
}

void CodeMap::look_up(const Site& site) {
  const std::lock_guard lock(mutex_);
  const Module* const module = module_at(site.pc);
  if (is_ours(site.pc) || module == nullptr) {
    site.atomicity = is_ours(site.pc) ? Atomicity::kPlain : Atomicity::kUnknown;
    return;
  }
  const auto frames = process_.symbolizer.resolve(module->module, site.pc);
  site.atomicity = module->is_cxx_library && is_container_code(frames.back().function)
                       ? Atomicity::kPlain
                       : sources_.atomicity_of(frames);
}

void CodeMap::look_up_ahead(std::span<const Site* const> stores) {
  const std::lock_guard lock(mutex_);
  const Module* const module = stores.empty() ? nullptr : module_at(stores.front()->pc);
  if (module == nullptr || !module->may_have_lines) return;
  std::vector<Address> pcs;
  for (const Site* store : stores) pcs.push_back(store->pc);
  process_.symbolizer.resolve_each(module->module, pcs,
                                   [&](std::size_t index, std::span<const debuginfo::Frame> frames) {
                                     if (module->module.range.contains(pcs[index]))
                                       stores[index]->atomicity = sources_.atomicity_of(frames);
                                   });
}

bool CodeMap::is_atomic_variable(Address address) {
  const std::lock_guard lock(mutex_);
  const Module* const module = module_at(address);
  if (module == nullptr) return false;
  const auto [known, is_new] = atomic_variables_.try_emplace(address);
  if (is_new) {
    const auto place = process_.symbolizer.global_place(module->module, address);
    known->second = place && place->is_atomic;
  }
  return known->second;
}

bool CodeMap::fills_ctype_cache(Address pc) {
  const Module* const module = is_ours(pc) ? nullptr : module_at(pc);
  if (module == nullptr) return false;
  const auto [known, is_new] = ctype_sites_.try_emplace(pc);
  if (is_new) {
    known->second =
        process_.symbolizer.resolve(module->module, pc).front().function.starts_with("std::ctype<char>::");
  }
  return known->second;
}

bool CodeMap::races_by_design(Address address, const Site& one, const Site& other) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(shared_objects_, [address](Range each) { return each.contains(address); }) ||
         fills_ctype_cache(one.pc) || fills_ctype_cache(other.pc);
}

bool CodeMap::is_cxx_library_data(Address address) {
  const std::lock_guard lock(mutex_);
  const Module* const module = module_at(address);
  return module != nullptr && module->is_cxx_library;
}

}  // namespace mylna::helgrind
