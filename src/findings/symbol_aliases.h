#pragma once

#include <string>
#include <string_view>

// One function goes by many names, which depend on the compiler's flags, the C library's release and
// the tool that looks. A suppression should match under all of them.
namespace mylna::findings {

// Without a symbol version or a suffix such as ".constprop.0".
std::string_view bare_symbol(std::string_view symbol);

// One name for all the aliases of a function of the C library: __GI_index and __strchr_sse2 are strchr.
std::string_view canonical_symbol(std::string_view symbol);

// A pattern that matches the name that Valgrind gives to its own stand-in for `symbol`. Empty if the
// names have nothing in common.
std::string portable_pattern(std::string_view symbol);

// `void ns::Table<int>::add<long>(long) const` becomes `ns::Table::add`.
std::string qualified_name(std::string_view function);
// And that becomes `add`.
std::string_view unqualified_name(std::string_view qualified);

}  // namespace mylna::findings
