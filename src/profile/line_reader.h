#pragma once

// What the parsers of the text formats share.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "profile/costs.h"

namespace mylna::profile {

inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline void skip_blanks(std::string_view& text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
}

inline std::string_view trimmed(std::string_view text) {
  skip_blanks(text);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_word(std::string_view& text);

// A short, printable quotation of the file's text, for a message.
std::string quotation(std::string_view text);

// A name from the user's program, made fit for a format that has one item a line.
std::string on_one_line(std::string_view text);

class LineReader {
 public:
  LineReader(std::string_view text, std::string_view name) : rest_(text), name_(name) {}

  // The next line that is not empty, trimmed. False at the end.
  bool next(std::string_view& line);

  // Throws Error, naming the file and the current line.
  [[noreturn]] void fail(std::string_view cause) const;

  // Both skip blanks, then take a decimal or 0x number off `text`, or fail.
  std::uint64_t take_number(std::string_view& text) const {
    // Most of a large profile is short decimal numbers, which cannot overflow.
    constexpr std::size_t kSafeDigits = 18;
    skip_blanks(text);
    std::uint64_t value = 0;
    std::size_t size = 0;
    for (; size < text.size() && is_digit(text[size]); ++size)
      value = value * 10 + static_cast<unsigned>(text[size] - '0');
    if (size == 0 || size > kSafeDigits || value == 0) return take_any_number(text);
    text.remove_prefix(size);
    return value;
  }

  Cost take_cost(std::string_view& text) const {
    skip_blanks(text);
    const bool negative = take_prefix(text, "-");
    const auto size = static_cast<Cost>(std::min<std::uint64_t>(take_number(text), INT64_MAX));
    return negative ? -size : size;
  }

 private:
  std::uint64_t take_any_number(std::string_view& text) const;

  std::string_view rest_;
  std::string_view name_;
  std::uint64_t line_number_ = 0;
  bool line_is_cut_ = false;
};

}  // namespace mylna::profile
