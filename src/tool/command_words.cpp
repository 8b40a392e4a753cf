#include "tool/command_words.h"

#include <fmt/format.h>

#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace mylna::tool {
namespace {

std::uint64_t parse_command_number(std::string_view word, std::string_view what) {
  const int base = word.starts_with("0x") || word.starts_with("0X") ? 16 : word.starts_with("0b") ? 2 : 10;
  const std::string_view digits = word.substr(base == 10 ? 0 : 2);
  std::uint64_t number = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number, base);
  if (failure != std::errc() || end != digits.end())
    throw Error(fmt::format("missing or malformed {}: '{}'", what, word));
  return number;
}

}  // namespace

CommandWords::CommandWords(std::string_view text) : rest_(trim(text)) {}

std::string_view CommandWords::peek() const { return rest_.substr(0, rest_.find_first_of(" \t")); }

std::string_view CommandWords::take() {
  const std::string_view word = peek();
  rest_ = trim(rest_.substr(word.size()));
  return word;
}

std::string_view CommandWords::take_if(Keywords keywords) {
  const std::string_view word = peek();
  std::string_view found;
  int matches = 0;
  for (const std::string_view keyword : keywords) {
    if (word.empty() || !keyword.starts_with(word)) continue;
    if (keyword == word) return take(), keyword;
    found = keyword;
    ++matches;
  }
  if (matches != 1) return {};
  take();
  return found;
}

std::string_view CommandWords::take_one_of(Keywords keywords) {
  const std::string_view keyword = take_if(keywords);
  if (keyword.empty()) throw Error(fmt::format("'{}' is not one of: {}", peek(), fmt::join(keywords, " ")));
  return keyword;
}

std::uint64_t CommandWords::take_number(std::string_view what) { return parse_command_number(take(), what); }

Range CommandWords::take_range() {
  const std::string_view word = take();
  const std::size_t bracket = word.ends_with(']') ? word.find('[') : std::string_view::npos;
  const Address start = parse_command_number(word.substr(0, bracket), "address");
  std::uint64_t length = 1;
  if (bracket != std::string_view::npos) {
    length = parse_command_number(word.substr(bracket + 1, word.size() - bracket - 2), "length");
  } else if (!empty()) {
    length = take_number("length");
  }
  if (start + length < start) throw Error("the range passes the end of the address space");
  return Range::sized(start, length);
}

}  // namespace mylna::tool
