#pragma once

#include <string>
#include <string_view>

// XML holds demangled names, but Valgrind matches a suppression against symbols. These lead back, as far as
// a name tells.
namespace mylna::findings {

// `ns::Table<int>::operator[](int)` gives `_Z*2ns5Table*ix*`. Empty if the pattern would say nothing.
std::string symbol_pattern(std::string_view function);

// For an inlined function: `void ns::Table::add<int>(int)` gives `add<*>`.
std::string plain_name_pattern(std::string_view function);

// `/usr/lib/libpng16.so.16.39.0` gives `*/libpng16.so*`, which outlives an upgrade and a move.
std::string object_pattern(std::string_view path);

}  // namespace mylna::findings
