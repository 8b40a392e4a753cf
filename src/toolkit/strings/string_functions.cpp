#include "toolkit/strings/string_functions.h"

#include "guest/memory.h"
#include "toolkit/heap/allocator_functions.h"

namespace mylna::toolkit {
namespace {

// Each with its name in our object first, and then its aliases.
constexpr std::array<std::string_view, 3> kReplacedStringFunctions[] = {{"strlen"},
                                                                        {"strnlen"},
                                                                        {"index", "strchr"},
                                                                        {"strchrnul", "__strchrnul"},
                                                                        {"rindex", "strrchr"},
                                                                        {"memchr"},
                                                                        {"rawmemchr"},
                                                                        {"memrchr", "__memrchr"},
                                                                        {"strstr"},
                                                                        {"strspn"},
                                                                        {"strcspn"},
                                                                        {"strpbrk"},
                                                                        {"strcmp"},
                                                                        {"strncmp"},
                                                                        {"bcmp", "memcmp", "__memcmpeq"},
                                                                        {"memset"},
                                                                        {"memmove"},
                                                                        {"memcpy"},
                                                                        {"mempcpy"},
                                                                        {"__memset_chk"},
                                                                        {"__memmove_chk"},
                                                                        {"__memcpy_chk"},
                                                                        {"__mempcpy_chk"},
                                                                        {"strcpy"},
                                                                        {"stpcpy"},
                                                                        {"strncpy"},
                                                                        {"stpncpy"},
                                                                        {"strcat"},
                                                                        {"strncat"},
                                                                        {"wcslen"},
                                                                        {"wcscpy"},
                                                                        {"wcpcpy"},
                                                                        {"wcsncpy"},
                                                                        {"wcpncpy"},
                                                                        {"wcscat"},
                                                                        {"wcsncat"},
                                                                        {"wcsnlen"},
                                                                        {"wcschr"},
                                                                        {"wcsrchr"},
                                                                        {"wmemchr"},
                                                                        {"wcscmp"},
                                                                        {"wcsncmp"},
                                                                        {"wmemcmp"},
                                                                        {"strcasecmp"},
                                                                        {"strncasecmp"},
                                                                        {"strcasecmp_l"},
                                                                        {"strncasecmp_l"}};

}  // namespace

void StringFunctions::on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image) {
  if (module.role == guest::Module::Role::kOurs) return attach(module, image);
  if (is_c_library(module, image)) redirect(module, image);
}

void StringFunctions::resolve_to(guest::Thread& thread, const tool::Site& site) {
  const Target& target = *pointer_to<const Target>(site.data_as<tool::InterceptedCall>().data);
  thread.gpr(x86::kRax) = target.address;
  target.process->tool->on_register_written(thread, x86::kRax);
}

void StringFunctions::attach(const guest::Module& ours, const debuginfo::ElfImage& image) {
  std::unordered_map<std::string_view, Address> addresses;
  image.for_each_symbol(
      [&](const debuginfo::ElfSymbol& symbol) { addresses[symbol.name] = symbol.value + ours.bias; });
  imports_ = {{"tolower", addresses["libc_tolower"]},
              {"tolower_l", addresses["libc_tolower_l"]},
              {"__chk_fail", addresses["libc_chk_fail"]}};
  for (const auto& names : kReplacedStringFunctions) {
    for (const std::string_view name : names) {
      if (!name.empty()) targets_[name] = {&process_, addresses[names.front()]};
    }
  }
}

void StringFunctions::redirect(const guest::Module& c_library, const debuginfo::ElfImage& image) {
  tool::Translations& translations = *process_.translations;
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    const std::string_view name = symbol.unversioned_name();
    const Address address = symbol.value + c_library.bias;
    if (const auto slot = imports_.find(name);
        slot != imports_.end() && guest::read<Address>(slot->second) == 0)
      guest::write(slot->second, address);
    const auto found = targets_.find(name);
    if (found == targets_.end()) return;
    if (symbol.kind == debuginfo::SymbolKind::kIndirectFunction)
      return translations.intercept(address, {resolve_to, mylna::address_of(&found->second)});
    // glibc's oldest memcpy, the one that is no indirect function, allows overlap. musl's memmove jumps into
    // its memcpy.
    if (symbol.kind == debuginfo::SymbolKind::kFunction)
      translations.intercept(address, {.fallback = address_of(name == "memcpy" ? "memmove" : name)});
  });
}

}  // namespace mylna::toolkit
