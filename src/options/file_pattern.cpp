#include "options/file_pattern.h"

#include <fmt/core.h>

#include <atomic>

#include "base/error.h"

namespace mylna::options {
namespace {

std::string escape_percent(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '%' ? 2 : 1, c);
  return escaped;
}

// Every process counts from 1, a forked one too.
unsigned next_sequence_number(int pid) {
  static std::atomic<int> owner = 0;
  static std::atomic<unsigned> last = 0;
  if (owner.exchange(pid) != pid) last = 0;
  return ++last;
}

}  // namespace

FilePattern FilePattern::parse(std::string_view text, const Environment& environment) {
  std::string result;
  // A shell leaves the tilde of --option=~/file alone.
  if (const auto home = environment.get("HOME"); home && text.starts_with("~/")) {
    result = escape_percent(*home);
    text.remove_prefix(1);
  }
  while (!text.empty()) {
    std::size_t length = 1;
    if (text.starts_with("%q{")) {
      const std::size_t end = text.find('}');
      if (end == std::string_view::npos) throw Error("%q{ has no closing brace");
      const std::string_view name = text.substr(3, end - 3);
      const auto value = environment.get(name);
      if (!value) throw Error(fmt::format("environment variable '{}' is not set", name));
      result += escape_percent(*value);
      text.remove_prefix(end + 1);
      continue;
    }
    if (text[0] == '%') {
      if (!text.starts_with("%p") && !text.starts_with("%n") && !text.starts_with("%%")) {
        throw Error("expected p, n, q{VARIABLE} or % after a %");
      }
      length = 2;
    }
    result += text.substr(0, length);
    text.remove_prefix(length);
  }
  if (result.empty()) throw Error("the file name is empty");
  return FilePattern(result);
}

void FilePattern::anchor(std::string_view directory) {
  if (empty() || text_[0] == '/' || directory.empty()) return;
  text_ = escape_percent(directory) + (directory.ends_with('/') ? "" : "/") + text_;
}

std::string FilePattern::expand(int pid) const {
  std::string name;
  for (std::size_t i = 0; i < text_.size(); ++i) {
    if (text_[i] != '%') {
      name += text_[i];
      continue;
    }
    switch (text_[++i]) {
      case 'p': name += std::to_string(pid); break;
      case 'n': name += std::to_string(next_sequence_number(pid)); break;
      default: name += '%';
    }
  }
  return name;
}

std::string FilePattern::fixed_start() const {
  std::string start;
  for (std::size_t i = 0; i < text_.size() && (text_[i] != '%' || text_[++i] == '%'); ++i) start += text_[i];
  return start;
}

bool FilePattern::holds(char letter) const {
  for (std::size_t i = 0; i < text_.size(); ++i) {
    if (text_[i] == '%' && text_[++i] == letter) return true;
  }
  return false;
}

}  // namespace mylna::options
