#include "findings/symbol_patterns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <vector>

#include "base/text.h"
#include "debuginfo/names.h"
#include "findings/symbol_aliases.h"

namespace mylna::findings {
namespace {

// From the Itanium C++ ABI. A longer symbol comes before its beginnings.
struct OperatorCode {
  std::string_view symbol;
  std::string_view code;
  std::string_view unary_code;
};

constexpr OperatorCode kOperatorCodes[] = {
    {" new[]", "na"},  {" new", "nw"}, {" delete[]", "da"}, {" delete", "dl"}, {" co_await", "aw"},
    {"\"\"", "li"},    {" ", "cv"},    {"()", "cl"},        {"[]", "ix"},      {"->*", "pm"},
    {"->", "pt"},      {"<=>", "ss"},  {"<<=", "lS"},       {">>=", "rS"},     {"<<", "ls"},
    {">>", "rs"},      {"<=", "le"},   {">=", "ge"},        {"<", "lt"},       {">", "gt"},
    {"==", "eq"},      {"!=", "ne"},   {"&&", "aa"},        {"||", "oo"},      {"++", "pp"},
    {"--", "mm"},      {"+=", "pL"},   {"-=", "mI"},        {"*=", "mL"},      {"/=", "dV"},
    {"%=", "rM"},      {"&=", "aN"},   {"|=", "oR"},        {"^=", "eO"},      {"=", "aS"},
    {"/", "dv"},       {"%", "rm"},    {"|", "or"},         {"^", "eo"},       {"~", "co"},
    {"!", "nt"},       {",", "cm"},    {"+", "pl", "ps"},   {"-", "mi", "ng"}, {"*", "ml", "de"},
    {"&", "an", "ad"},
};

std::string_view leading_identifier(std::string_view text) {
  const auto end = std::ranges::find_if(
      text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '$' && c < 0x80; });
  return text.substr(0, end - text.begin());
}

std::string source_name(std::string_view identifier) {
  return fmt::format("{}{}", identifier.size(), identifier);
}

std::vector<std::string_view> split_scopes(std::string_view name) {
  std::vector<std::string_view> scopes;
  // The type of a conversion operator has scopes of its own.
  for (std::size_t end = 0; !name.starts_with("operator ") && (end = name.find("::")) != name.npos;) {
    scopes.push_back(name.substr(0, end));
    name.remove_prefix(end + 2);
  }
  scopes.push_back(name);
  return scopes;
}

// `rest` follows the keyword. Empty for a sign with one parameter, which may or may not be a member's.
std::string_view operator_code(std::string_view rest, std::string_view function) {
  for (const OperatorCode& row : kOperatorCodes) {
    if (!rest.starts_with(row.symbol)) continue;
    if (row.unary_code.empty()) return row.code;
    if (rest.find("()") != std::string_view::npos) return row.unary_code;
    const std::string_view parameters = function.substr(function.rfind("operator"));
    const bool has_two = parameters.find('<') == parameters.npos && parameters.find(',') != parameters.npos;
    return has_two || rest.ends_with(" const") ? row.code : "";
  }
  return {};
}

// "{lambda(int)#3}" is UliE1_.
std::string closure_code(std::string_view scope) {
  unsigned number = 1;
  std::from_chars(scope.data() + scope.rfind('#') + 1, scope.data() + scope.size(), number);
  return number < 2 ? "Ul*E_" : fmt::format("Ul*E{}_", number - 2);
}

// The mangling abbreviates these classes of std.
bool is_abbreviated(std::string_view name) {
  return name == "allocator" || name.starts_with("basic_") || name == "string" || name == "istream" ||
         name == "ostream" || name == "iostream";
}

std::string cpp_pattern(std::string_view shortened, std::string_view function) {
  const std::vector<std::string_view> scopes = split_scopes(shortened);
  std::string pattern = "_Z";
  const auto add_star = [&pattern] { pattern += pattern.ends_with('*') ? "" : "*"; };
  if (scopes.size() > 1 || !shortened.starts_with("operator ")) add_star();
  std::string_view outer;
  for (const std::string_view& scope : scopes) {
    const std::string_view name = leading_identifier(scope);
    if (name == "operator") {
      const std::string_view code = operator_code(scope.substr(name.size()), function);
      if (code.empty()) return {};
      pattern += code;
    } else if (scope.starts_with("{lambda")) {
      add_star();
      pattern += closure_code(scope);
    } else if (scope.starts_with('~') || (name == outer && scope.find('(') != scope.npos && !name.empty())) {
      // A function may be named like its namespace, which a class's constructor looks the same as.
      pattern += scope.starts_with('~') ? "D?" : "*";
    } else if (name.empty() || (scopes[0] == "std" && (name == "std" || is_abbreviated(name)))) {
      add_star();
    } else {
      if (&scope == &scopes.back()) add_star();  // a static function has an L here
      pattern += source_name(name);
    }
    const bool has_more = name.size() != scope.size() && !scope.starts_with("{lambda");
    if (has_more || name == "main") add_star();
    outer = name;
  }
  add_star();
  return pattern == "_Z*" ? "" : pattern;
}

// Both of Rust's manglings hold the names of a path with their lengths, but spell types in their own ways.
std::string rust_pattern(std::string_view shortened) {
  std::string pattern = "_*";
  for (const std::string_view scope : split_scopes(shortened.substr(shortened.rfind('>') + 1))) {
    if (!scope.empty() && leading_identifier(scope) == scope) pattern += source_name(scope) + '*';
  }
  return pattern == "_*" ? "" : pattern;
}

}  // namespace

std::string symbol_pattern(std::string_view function) {
  function = function.substr(0, function.find(" [clone "));
  if (function.find_first_of("(<: ") == std::string_view::npos) {
    std::string symbol(bare_symbol(function));
    if (symbol.find('.') == std::string::npos) return std::string(function);
    std::ranges::replace(symbol, '.', '*');  // Ada's pkg.proc is pkg__proc, perhaps with a suffix
    return symbol + '*';
  }
  const std::string shortened = debuginfo::shorten_name(function);
  const bool has_parameters = shortened.find('(', shortened.rfind("::") + 1) != std::string::npos;
  return has_parameters ? cpp_pattern(shortened, function) : rust_pattern(shortened);
}

std::string plain_name_pattern(std::string_view function) {
  const std::string shortened = debuginfo::shorten_name(function);
  const std::string qualified = qualified_name(function);
  const std::string name(trim(unqualified_name(qualified)));
  const std::size_t at = shortened.rfind(name);
  const bool is_template =
      at != std::string::npos && shortened.find("<...>", at + name.size()) != std::string::npos;
  return !is_template ? name : name + (leading_identifier(name) == "operator" ? "*" : "<*>");
}

std::string object_pattern(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return std::string(path);
  const std::string_view name = path.substr(slash);
  const std::size_t suffix = name.ends_with(".so") ? name.size() - 3 : name.find(".so.");
  if (suffix == std::string_view::npos) return fmt::format("*{}", name);
  // libc-2.31.so, libpython3.11.so and libLLVM-14.so have a version before the suffix; libssl3.so has none.
  const std::string_view stem = name.substr(0, suffix);
  const std::size_t number = stem.find_last_not_of("0123456789.") + 1;
  const bool has_version =
      number < stem.size() && (stem[number - 1] == '-' || stem.find('.', number) != stem.npos);
  return fmt::format("*{}{}.so*", has_version ? stem.substr(0, number) : stem, has_version ? "*" : "");
}

}  // namespace mylna::findings
