#include "debuginfo/names.h"

// Otherwise libiberty.h declares a basename that clashes with glibc's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <cctype>
#include <cstdlib>
#include <memory>

namespace mylna::debuginfo {
namespace {

struct FreeText {
  void operator()(char* text) const { std::free(text); }
};
using Demangled = std::unique_ptr<char, FreeText>;

bool is_identifier_char(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// The length of the `operator<<`, `operator()` or `operator ` that starts at `at`, or 0.
std::size_t operator_length(std::string_view name, std::size_t at) {
  constexpr std::string_view kKeyword = "operator";
  if (!name.substr(at).starts_with(kKeyword) || (at > 0 && is_identifier_char(name[at - 1]))) return 0;
  const std::string_view rest = name.substr(at + kKeyword.size());
  for (const std::string_view symbol : {"()", "<=>", "<<=", ">>=", "->*", "<< ", "<<", ">>", "<=", ">=", "->",
                                        "< ", "<", ">", "\"\" ", " "}) {
    if (rest.starts_with(symbol)) return kKeyword.size() + symbol.size();
  }
  return 0;
}

// The index of the bracket that closes the one at `open`, or npos.
std::size_t closing_bracket(std::string_view name, std::size_t open) {
  int parentheses = 0;
  int angles = 0;  // counted outside parentheses only, where they cannot be comparisons
  for (std::size_t at = open; at < name.size(); ++at) {
    if (const std::size_t length = operator_length(name, at)) {
      at += length - 1;
      continue;
    }
    const char c = name[at];
    parentheses += (c == '(' || c == '{') - (c == ')' || c == '}');
    if (parentheses == 0) angles += (c == '<') - (c == '>' && name[at - 1] != '-');
    if (parentheses == 0 && angles == 0) return at;
  }
  return std::string_view::npos;
}

// Rust's `<T as Trait>::method`, `path::<impl T>::method` and Go's `pkg.(*T).method` name a type
// between brackets that follow no name.
bool opens_arguments(std::string_view name, std::size_t at) {
  if (at == 0 || name.substr(at).starts_with("(anonymous namespace)") ||
      name.substr(at).starts_with("<impl ")) {
    return false;
  }
  const char before = name[at - 1];
  const bool follows_less =
      name.substr(0, at).ends_with("operator<") || name.substr(0, at).ends_with("operator<<");
  if (name[at] == '(') return follows_less || (before != '.' && before != ' ' && before != '<');
  return before != '<' && before != '&' && !name.substr(0, at).ends_with(" as ");
}

}  // namespace

std::string demangle(std::string_view linkage_name) {
  if (!linkage_name.starts_with("_Z") && !linkage_name.starts_with("_R")) return std::string(linkage_name);
  const std::string symbol(linkage_name.substr(0, linkage_name.find('@')));
  // Legacy Rust names are valid C++ names too, so Rust goes first.
  Demangled text(rust_demangle(symbol.c_str(), DMGL_NO_OPTS));
  if (!text) text.reset(cplus_demangle_v3(symbol.c_str(), DMGL_PARAMS | DMGL_ANSI));
  if (!text) return std::string(linkage_name);
  return std::string(text.get()).append(linkage_name.substr(symbol.size()));
}

std::string demangle_ada(std::string_view linkage_name) {
  // libiberty knows neither gcc's suffixes, as in .12.constprop.0, nor the TB of a task's body.
  std::string symbol(linkage_name.substr(0, linkage_name.find('.')));
  if (symbol.ends_with("TB")) symbol.resize(symbol.size() - 2);
  const Demangled text(ada_demangle(symbol.c_str(), DMGL_GNAT));
  const bool understood = text && text.get()[0] != '<';
  return understood ? std::string(text.get()) : std::string(linkage_name);
}

std::string shorten_name(std::string_view function) {
  std::string result;
  bool may_be_return_type = true;  // until a parameter list, an operator or a Rust type
  for (std::size_t at = 0; at < function.size();) {
    const char c = function[at];
    std::size_t kept = 1;
    if (const std::size_t length = operator_length(function, at)) {
      kept = length;
      may_be_return_type = false;
    } else if (c == '<' || c == '(') {
      const std::size_t close = closing_bracket(function, at);
      if (close == std::string_view::npos) return std::string(function);
      if (opens_arguments(function, at)) {
        result.append(1, c).append(close > at + 1 ? "..." : "");
        may_be_return_type = may_be_return_type && c == '<';
        at = close;
      } else if (c == '(') {
        kept = close - at + 1;
      } else {
        may_be_return_type = false;
      }
    } else if (c == ' ' && may_be_return_type && function.find(">(", at) != std::string_view::npos) {
      // Only function templates show a return type.
      result.clear();
      ++at;
      continue;
    }
    result += function.substr(at, kept);
    at += kept;
  }
  return result;
}

}  // namespace mylna::debuginfo
