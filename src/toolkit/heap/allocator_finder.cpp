#include "toolkit/heap/allocator_finder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "toolkit/heap/standard_operators.h"
#include "toolkit/heap/stripped_glibc.h"
#include "toolkit/heap/stripped_musl.h"

namespace mylna::toolkit {
namespace {

using debuginfo::ElfImage;
using debuginfo::ElfSymbol;
using Operation = AllocatorFunction::Operation;
using Role = guest::Module::Role;

struct Definition {
  ElfSymbol symbol;
  AllocatorName name;

  const AllocatorFunction& function() const { return allocator_functions()[name.function]; }
  bool is_local() const { return symbol.binding == debuginfo::SymbolBinding::kLocal; }
  bool is_operator() const {
    return function().family != Family::kMalloc && name.library == AllocatorLibrary::kAny;
  }
};

// What a module's symbols say.
struct Survey {
  std::vector<Definition> definitions;
  bool is_glibc = false;
  Address errno_location = 0;
  Address c_library_malloc = 0;  // by a name that only glibc's or musl's has

  Survey(const ElfImage& image, bool c_library) {
    image.for_each_symbol([&](const ElfSymbol& symbol) {
      if (symbol.kind != debuginfo::SymbolKind::kFunction) return;
      const std::string_view name = symbol.unversioned_name();
      if (const auto match = match_allocator_name(name)) definitions.push_back({symbol, *match});
      if (!c_library) return;
      if (name == "__errno_location") errno_location = symbol.value;
      is_glibc |= name == "__malloc";
      if (name == "__malloc" || name == "default_malloc") c_library_malloc = symbol.value;
    });
    drop_namesakes(c_library);
  }

  bool has_malloc() const {
    return std::ranges::any_of(definitions, [](const Definition& each) { return !each.is_operator(); });
  }
  bool has_c_library_malloc() const {
    return std::ranges::any_of(definitions, [this](const Definition& each) {
      return each.name.function == 0 && each.symbol.value == c_library_malloc;
    });
  }
  bool has_extensions() const {
    return std::ranges::any_of(definitions, [](const Definition& each) {
      return each.name.library != AllocatorLibrary::kAny ||
             each.function().has(AllocatorFunction::kJemallocFlags);
    });
  }

 private:
  // A static `malloc`, a lone `free` or a database's `mi_new` is some other function of that name.
  void drop_namesakes(bool c_library) {
    std::erase_if(definitions, [c_library](const Definition& each) {
      return each.is_local() && !c_library && each.name.library == AllocatorLibrary::kAny &&
             !each.is_operator();
    });
    std::array<bool, static_cast<int>(AllocatorLibrary::kCount)> has_malloc{};
    for (const Definition& each : definitions) {
      if (each.function().operation != Operation::kAllocate ||
          each.symbol.name.find("malloc") == std::string_view::npos)
        continue;
      has_malloc[static_cast<int>(each.name.library)] = has_malloc[static_cast<int>(AllocatorLibrary::kAny)] =
          true;
    }
    std::erase_if(definitions, [&](const Definition& each) {
      return !each.is_operator() && !has_malloc[static_cast<int>(each.name.library)];
    });
  }
};

// The module's operators, but for those that are an allocator's functions under another name.
std::vector<ElfSymbol> lone_operators(const Survey& survey) {
  std::vector<ElfSymbol> operators;
  for (const Definition& each : survey.definitions) {
    const auto is_alias = [&each](const Definition& other) {
      return other.symbol.value == each.symbol.value && other.name.library != AllocatorLibrary::kAny;
    };
    if (each.is_operator() && std::ranges::none_of(survey.definitions, is_alias))
      operators.push_back(each.symbol);
  }
  return operators;
}

bool needs_pool(const AllocatorFunction& function) {
  return function.operation == Operation::kControl ||
         (function.pool != AllocatorFunction::kNo && function.pointer == AllocatorFunction::kNo);
}

}  // namespace

void warn_of_opaque_heap(const report::Log& log, std::string_view fate) {
  log.print(
      fmt::format("Warning: the program is static and has no symbols, so its heap is not {}. Run it before "
                  "it is stripped.",
                  fate));
}

ModuleAllocators AllocatorFinder::find(const guest::Module& module, const ElfImage& image) {
  const bool c_library = is_c_library(module, image);
  if (module.role == Role::kInterpreter && !c_library) return {};
  Survey survey(image, c_library);
  if (module.role == Role::kOurs) {
    ours_.resize(allocator_functions().size());
    for (const Elf64_Sym& entry : image.static_symbols().entries) {
      if (const auto name = match_allocator_name(image.static_symbols().name_of(entry)))
        ours_[name->function] = entry.st_value + module.bias;
    }
    return {};
  }

  const bool is_program = module.role == Role::kProgram;
  const bool is_wanted = options_.malloc_soname.empty() || module.soname_matches(options_.malloc_soname) ||
                         (c_library && (!is_program || survey.has_c_library_malloc()));
  if (!is_wanted && survey.has_malloc()) {
    program_has_operators_ = true;  // new must reach that malloc too
    return {};
  }

  ModuleAllocators result{.is_static_glibc = is_program && survey.is_glibc && survey.has_c_library_malloc()};
  const bool is_stripped = is_program && image.interpreter().empty() &&
                           image.static_symbols().entries.empty() && !survey.has_malloc();
  if (is_stripped) {
    std::vector<ElfSymbol> symbols = find_stripped_allocator(image);
    result.is_stripped_glibc = !symbols.empty();
    if (symbols.empty()) symbols = find_stripped_musl(image);
    for (const ElfSymbol& symbol : symbols)
      survey.definitions.push_back({symbol, match_allocator_name(symbol.name).value()});
    result.is_opaque = symbols.empty() && image.soname().empty();  // the dynamic linker has one
  }
  const std::vector<ElfSymbol> operators = lone_operators(survey);
  const bool is_exported = std::ranges::any_of(
      operators, [](const ElfSymbol& each) { return each.binding != debuginfo::SymbolBinding::kLocal; });
  if (operators.empty()) {
    result.hides_operators = !c_library && has_nameless_operators(image);
  } else if (!module.soname.starts_with("libstdc++") && !module.soname.starts_with("libc++") &&
             (is_program || !is_exported || !survey.has_malloc()) &&
             !are_standard_operators(image, operators)) {
    result.hides_operators = true;
    program_has_operators_ |= is_exported;
  }

  const bool has_own_blocks = survey.has_extensions() || result.is_stripped_glibc;
  std::map<Address, FoundAllocator> by_address;
  for (const Definition& each : survey.definitions) {
    const AllocatorFunction& function = each.function();
    // A program that has hidden the pools' functions may know their insides, as CPython does.
    const bool keeps_pools = each.is_local() && function.pool != AllocatorFunction::kNo;
    if ((each.is_operator() && (program_has_operators_ || result.hides_operators)) ||
        (keeps_pools && (needs_pool(function) || function.operation == Operation::kInGuest)))
      continue;
    const FoundAllocator fresh{
        .address = each.symbol.value + module.bias,
        .function = each.name.function,
        .ambiguous = function.has(AllocatorFunction::kAnyFamily),
        .has_own_blocks = has_own_blocks,
        .keeps_pools = keeps_pools,
        .fails_by_itself = is_stripped,
        .errno_location = survey.errno_location == 0 ? 0 : survey.errno_location + module.bias,
        .replacement = function.operation == Operation::kInGuest ? ours_[each.name.function] : 0};
    FoundAllocator& found = by_address.try_emplace(fresh.address, fresh).first->second;
    const AllocatorFunction& other = allocator_functions()[found.function];
    found.ambiguous |= fresh.ambiguous || other.family != function.family || other.size != function.size ||
                       other.alignment != function.alignment;
    found.function = std::min(found.function, fresh.function);
  }
  for (const auto& [address, found] : by_address) result.functions.push_back(found);
  if (std::ranges::any_of(result.functions, &FoundAllocator::replacement))
    add_guest_functions(result.functions);
  return result;
}

// Those that the replacements call.
void AllocatorFinder::add_guest_functions(std::vector<FoundAllocator>& found) {
  for (const char* symbol :
       {"mi_malloc_small", "mi_heap_malloc", "mi_reallocn", "sallocx", "mi_heap_next_block"}) {
    const std::uint8_t function = match_allocator_name(symbol).value().function;
    found.push_back({.address = ours_[function], .function = function, .has_own_blocks = true});
  }
}

}  // namespace mylna::toolkit
