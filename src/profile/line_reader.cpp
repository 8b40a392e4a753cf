#include "profile/line_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"

namespace mylna::profile {

std::string_view take_word(std::string_view& text) {
  skip_blanks(text);
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text.remove_prefix(word.size());
  return word;
}

std::string quotation(std::string_view text) {
  constexpr std::size_t kLongest = 40;
  std::string result = "'";
  for (const char c : text.substr(0, kLongest)) result += c >= ' ' && c <= '~' ? c : '?';
  return result + (text.size() > kLongest ? "...'" : "'");
}

std::string on_one_line(std::string_view text) {
  std::string result(text);
  std::replace_if(
      result.begin(), result.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return result;
}

bool LineReader::next(std::string_view& line) {
  while (!rest_.empty()) {
    const std::size_t end = rest_.find('\n');
    line_is_cut_ = end == std::string_view::npos;
    line = trimmed(rest_.substr(0, end));
    rest_.remove_prefix(line_is_cut_ ? rest_.size() : end + 1);
    ++line_number_;
    if (!line.empty()) return true;
  }
  line_is_cut_ = false;
  return false;
}

void LineReader::fail(std::string_view cause) const {
  throw Error(fmt::format("{}:{}: {}{}", name_, line_number_, cause,
                          line_is_cut_ ? " (the file ends within this line: it looks truncated)" : ""));
}

std::uint64_t LineReader::take_any_number(std::string_view& text) const {
  const char* const end = text.data() + text.size();
  const bool hex = text.size() > 2 && text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
  std::uint64_t value = 0;
  const auto [stop, error] =
      hex ? std::from_chars(text.data() + 2, end, value, 16) : std::from_chars(text.data(), end, value);
  if (error == std::errc::result_out_of_range) fail("a number has over 64 bits: " + quotation(text));
  if (error != std::errc()) {
    fail(text.empty() ? "a number is missing" : "expected a number, not " + quotation(text));
  }
  text.remove_prefix(static_cast<std::size_t>(stop - text.data()));
  return value;
}

}  // namespace mylna::profile
