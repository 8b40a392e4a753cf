#include "tools/memcheck/bounds/objects/source_hints.h"

#include <algorithm>
#include <cctype>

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

}  // namespace

bool mentions(const debuginfo::SourceText& source, std::string_view name) {
  return std::ranges::any_of(source.lines, [name](const std::string& line) {
    return any_use(line, name, [](std::string_view before, std::string_view) {
      return !trim(before).ends_with("sizeof") && !trim(before).ends_with("sizeof(");
    });
  });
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
