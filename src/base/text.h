#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Reading the text that people type, and showing text that came from their files.
namespace mylna {

bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& words, char separator);

// Lines may end in LF, CRLF or CR.
std::vector<std::string_view> split_lines(std::string_view text);

// In `pattern`, * stands for any text and ? for any one character.
bool wildcard_match(std::string_view pattern, std::string_view text);

// The candidate that `word` is most likely a slip for; empty if none is near.
std::string_view nearest(std::string_view word, const std::vector<std::string_view>& candidates);

// 1,234,567
std::string with_commas(std::integral auto number) {
  std::string text = std::to_string(number);
  const std::size_t first_digit = text.starts_with('-') ? 1 : 0;
  for (std::size_t end = text.size(); end > first_digit + 3; end -= 3) text.insert(end - 3, 1, ',');
  return text;
}

// With ? for each control character but the tab, so that it cannot steer a terminal or start a line.
std::string printable(std::string_view text);

// The contents, without a byte order mark. Throws Error for a file that is unreadable, larger than
// `max_size` or not text; `what` says in the message what the file is for.
std::string read_text_file(const std::string& path, std::string_view what, std::size_t max_size);

}  // namespace mylna
