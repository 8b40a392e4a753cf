#include "tools/memcheck/bounds/objects/source_hints.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <vector>

#include "base/text.h"

namespace mylna::memcheck::bounds {
namespace {

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' || character == '$';
}

// Whether `test(before, after)` holds for the text round one of the name's uses.
template <class Test>
bool any_use(std::string_view line, std::string_view name, Test&& test) {
  line = line.substr(0, line.find("//"));
  for (std::size_t at = 0; !name.empty() && (at = line.find(name, at)) != std::string_view::npos; ++at) {
    const std::string_view before = line.substr(0, at), after = line.substr(at + name.size());
    const bool is_part = (!before.empty() && is_word_character(before.back())) ||
                         (!after.empty() && is_word_character(after.front()));
    const bool is_in_text = std::ranges::count(before, '"') % 2 != 0;
    if (!is_part && !is_in_text && !before.ends_with('.') && !before.ends_with("->") &&
        test(before, trim(after)))
      return true;
  }
  return false;
}

std::string_view own_line(const debuginfo::SourceText& source) {
  return source.lines.empty() ? std::string_view() : source.lines.front();
}

bool has_sum_in_subscript(std::string_view line) {
  int depth = 0;
  return std::ranges::any_of(line, [&depth](char character) {
    depth += character == '[' ? 1 : character == ']' ? -1 : 0;
    return depth > 0 && (character == '+' || character == '-');
  });
}

// Keywords, and those functions of the C library that take and give no structure.
bool makes_no_temporary(std::string_view callee) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"if",      "else",    "for",     "while",   "do",      "switch",   "return",  "sizeof",
       "memcpy",  "memmove", "memset",  "memcmp",  "memchr",  "strcpy",   "strncpy", "stpcpy",
       "strcat",  "strncat", "strlen",  "strnlen", "strcmp",  "strncmp",  "strchr",  "wcscpy",
       "wcsncpy", "wcscat",  "wcsncat", "wcslen",  "wmemcpy", "wmemmove", "read",    "write",
       "fread",   "fwrite",  "fgets",   "puts",    "strftime"});
  return std::ranges::find(kWords, callee) != kWords.end() || callee.starts_with("__builtin") ||
         callee.starts_with("__glibc") || callee.ends_with("printf");
}

struct WrittenCall {
  std::string_view callee;  // empty after a template's arguments
  std::string_view arguments;
};

// Each call or construction in the line that may need a temporary.
std::vector<WrittenCall> calls_in(std::string_view line) {
  line = line.substr(0, line.find("//"));
  std::vector<WrittenCall> calls;
  for (std::size_t open = 0; (open = line.find_first_of("({", open)) != std::string_view::npos; ++open) {
    const std::string_view before = trim(line.substr(0, open));
    std::size_t start = before.size();
    while (start != 0 && is_word_character(before[start - 1])) --start;
    // A template's arguments, or the type of a compound literal.
    const bool follows_type =
        before.ends_with('>') || (line[open] == '{' && line.substr(0, open).ends_with(')'));
    if (start == before.size() ? !follows_type : makes_no_temporary(before.substr(start))) continue;
    std::size_t close = open + 1;
    for (int depth = 1; close < line.size() && depth != 0; ++close)
      depth += line[close] == line[open] ? 1 : line[close] == (line[open] == '(' ? ')' : '}') ? -1 : 0;
    calls.push_back({before.substr(start), line.substr(open, close - open)});
  }
  return calls;
}

bool evaluates(std::string_view text, std::string_view name) {
  return any_use(text, name, [](std::string_view before, std::string_view) {
    return !trim(before).ends_with("sizeof") && !trim(before).ends_with("sizeof(");
  });
}

bool mentions(std::string_view text, std::string_view name) {
  return any_use(text, name, [](std::string_view, std::string_view) { return true; });
}

// Macros, operators and conversions make calls that the text does not show.
bool accounts_for(std::span<const WrittenCall> calls, std::string_view running) {
  if (calls.empty()) return running.empty() || makes_no_temporary(running) || mentions(running, "operator[]");
  const std::string_view callee = calls.front().callee;
  const bool is_macro = std::ranges::none_of(callee, [](unsigned char each) { return std::islower(each); });
  return callee.empty() || mentions(running, callee) || (running.empty() && !is_macro);
}

}  // namespace

// A variable's life begins at its first use, so a temporary that ends earlier in the line, or in a function
// that is inlined there, may have its place. The temporaries of a call that it is given to live beside it.
bool shows_alive(const debuginfo::SourceText& source, std::string_view name,
                 const std::function<std::string(std::size_t)>& running) {
  for (std::size_t level = 0; level < source.lines.size(); ++level) {
    const std::string& line = source.lines[level];
    const std::vector<WrittenCall> calls = calls_in(line);
    if (line.empty() || calls.size() > 1) return false;
    if (evaluates(calls.empty() ? std::string_view(line) : calls.front().arguments, name))
      return accounts_for(calls, running(level));
    if (!calls.empty()) return false;
  }
  return false;
}

bool may_choose_between(const debuginfo::SourceText& source, std::string_view first,
                        std::string_view second) {
  const auto any_line = [&](auto&& test) { return std::ranges::any_of(source.nearby, test); };
  const auto has = [&](std::string_view word) {
    return any_line([word](std::string_view line) { return mentions(line, word); });
  };
  const auto shifts = [&](std::string_view name) {
    return any_line([name](std::string_view line) {
      return any_use(line, name, [](std::string_view, std::string_view after) {
        return after.starts_with('+') || has_sum_in_subscript(after.substr(0, after.find(']')));
      });
    });
  };
  const bool branches =
      has("else") || any_line([](std::string_view line) { return line.find('?') != line.npos; });
  return branches && has(first) && has(second) && (shifts(first) || shifts(second));
}

bool selects_from(const debuginfo::SourceText& source, std::string_view name) {
  return any_use(own_line(source), name, [](std::string_view, std::string_view after) {
    return after.starts_with('[') || after.starts_with('.');
  });
}

bool points_at(const debuginfo::SourceText& source, std::string_view name) {
  const std::string_view line = own_line(source);
  const std::size_t column = source.column - 1;
  if (column >= line.size()) return false;
  const bool assigns =
      !is_word_character(line[column]) && line.substr(column, 3).find('=') != std::string_view::npos;
  return any_use(line, name, [&](std::string_view before, std::string_view) {
    return before.size() == column || (assigns && before.size() < column);
  });
}

bool may_shift_base(const debuginfo::SourceText& source, std::string_view name) {
  const std::string_view line = own_line(source);
  const bool has_sums = has_sum_in_subscript(line) || line.find(")[") != std::string_view::npos ||
                        line.find("*(") != std::string_view::npos;
  return any_use(line, name, [has_sums](std::string_view before, std::string_view after) {
    return has_sums || !after.starts_with('[') || trim(before).ends_with('&');
  });
}

}  // namespace mylna::memcheck::bounds
