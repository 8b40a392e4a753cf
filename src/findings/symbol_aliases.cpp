#include "findings/symbol_aliases.h"

#include "debuginfo/names.h"

namespace mylna::findings {
namespace {

struct Alias {
  std::string_view name;
  std::string_view canonical;
};

// glibc gives each pair one address, or one serves where the other does elsewhere.
constexpr Alias kAliases[] = {
    {"memmove", "memcpy"},
    {"bcmp", "memcmp"},
    {"memcmpeq", "memcmp"},
    {"index", "strchr"},
    {"rindex", "strrchr"},
    {"aligned_alloc", "memalign"},
    {"cfree", "free"},
    {"clone3", "clone"},
    {"start_main_impl", "start_main"},
    {"builtin_new", "Znwm"},
    {"builtin_vec_new", "Znam"},
    {"builtin_delete", "ZdlPv"},
    {"builtin_vec_delete", "ZdaPv"},
};

constexpr Alias kPortablePatterns[] = {
    {"mem*", "memcpy"}, {"*cmp*", "memcmp"}, {"", "strchr"}, {"", "strrchr"}, {"*align*", "memalign"},
};

void erase_all(std::string& text, std::string_view part) {
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;) text.erase(at, part.size());
}

}  // namespace

std::string_view bare_symbol(std::string_view symbol) {
  for (const std::string_view suffix :
       {"@", ".constprop.", ".isra.", ".part.", ".cold", ".lto_priv.", ".llvm."}) {
    symbol = symbol.substr(0, symbol.find(suffix));
  }
  return symbol;
}

std::string_view canonical_symbol(std::string_view symbol) {
  symbol = bare_symbol(symbol);
  for (const std::string_view prefix : {"__GI_", "__libc_", "_IO_", "_", "_"}) {
    if (symbol.starts_with(prefix)) symbol.remove_prefix(prefix.size());
  }
  for (const std::string_view variant : {"_sse", "_ssse3", "_avx", "_evex", "_erms"}) {
    symbol = symbol.substr(0, symbol.find(variant));
  }
  for (const Alias& alias : kAliases) {
    if (alias.name == symbol) return alias.canonical;
  }
  return symbol;
}

std::string portable_pattern(std::string_view symbol) {
  for (const Alias& pattern : kPortablePatterns) {
    if (pattern.canonical == canonical_symbol(symbol)) return std::string(pattern.name);
  }
  return std::string(bare_symbol(symbol));
}

std::string qualified_name(std::string_view function) {
  std::string name = debuginfo::shorten_name(function.substr(0, function.find(" [clone ")));
  erase_all(name, "<...>");
  erase_all(name, "[abi:cxx11]");
  const std::size_t close = name.rfind(')');
  if (close == std::string::npos || name.find("::", close) != std::string::npos) return name;
  const std::size_t open = name.rfind('(', close);
  if (open != std::string::npos && !std::string_view(name).substr(0, open).ends_with("operator"))
    name.erase(open);
  return name;
}

std::string_view unqualified_name(std::string_view qualified) {
  const std::size_t separator = qualified.rfind("::");
  return separator == std::string_view::npos ? qualified : qualified.substr(separator + 2);
}

}  // namespace mylna::findings
