#include "tools/memcheck/libc/intercepts_object.h"

#include <unordered_map>

#include "guest/memory.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/libc/string_calls.h"

namespace mylna::memcheck {
namespace {

struct ObjectSymbols {
  std::unordered_map<std::string_view, StringFunction*> functions;  // by the C library's names
  std::unordered_map<std::string_view, Address> imports;            // the slots for its functions
};
ObjectSymbols& object_symbols() {
  static ObjectSymbols symbols;
  return symbols;
}

void resolve_to(guest::Thread& thread, const tool::Site& site) {
  thread.gpr(x86::kRax) = site.data_as<tool::InterceptedCall>().data;
  registers_of(thread).define(x86::kRax);
}

}  // namespace

void attach_intercepts_object(const guest::Module& module, const debuginfo::ElfImage& image) {
  ObjectSymbols& symbols = object_symbols();
  std::unordered_map<std::string_view, Address> addresses;
  image.for_each_symbol(
      [&](const debuginfo::ElfSymbol& symbol) { addresses[symbol.name] = symbol.value + module.bias; });
  Checker& shared = checker();
  shared.intercepts = module.range;
  symbols.imports = {{"tolower", addresses["libc_tolower"]},
                     {"tolower_l", addresses["libc_tolower_l"]},
                     {"__chk_fail", addresses["libc_chk_fail"]}};
  for (StringFunction& function : string_functions()) {
    function.address = addresses[function.name];
    for (const std::string_view name : {function.name, function.aliases[0], function.aliases[1]})
      symbols.functions[name] = &function;
    if (function.helper != nullptr)
      shared.process.translations->intercept(function.address, {function.helper, address_of(&function)});
  }
}

void intercept_string_functions(const guest::Module& c_library, const debuginfo::ElfImage& image) {
  const ObjectSymbols& symbols = object_symbols();
  tool::Translations& translations = *checker().process.translations;
  image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
    const std::string_view name = symbol.unversioned_name();
    const Address address = symbol.value + c_library.bias;
    if (const auto slot = symbols.imports.find(name);
        slot != symbols.imports.end() && guest::read<Address>(slot->second) == 0)
      guest::write(slot->second, address);
    const auto found = symbols.functions.find(name);
    if (found == symbols.functions.end()) return;
    if (symbol.kind == debuginfo::SymbolKind::kIndirectFunction)
      return translations.intercept(address, {resolve_to, found->second->address});
    // glibc's oldest memcpy, the one that is no indirect function, allows overlap. musl's memmove jumps into
    // its memcpy.
    const StringFunction& function = *(name == "memcpy" ? symbols.functions.at("memmove") : found->second);
    if (symbol.kind == debuginfo::SymbolKind::kFunction)
      translations.intercept(address, {.fallback = function.address});
  });
}

}  // namespace mylna::memcheck
