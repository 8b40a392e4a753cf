#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace mylna::memcheck {

// A vector mnemonic without its v. Rules are chosen by it, since it says more of the elements than the
// decoder does.
class Name {
 public:
  explicit Name(std::string_view text) : text_(text.starts_with('v') ? text.substr(1) : text) {}

  bool is(std::initializer_list<std::string_view> names) const {
    return std::find(names.begin(), names.end(), text_) != names.end();
  }
  bool begins(std::initializer_list<std::string_view> prefixes) const {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [this](std::string_view prefix) { return text_.starts_with(prefix); });
  }
  // One of the stems with a letter for the element's size.
  bool is_sized(std::initializer_list<std::string_view> stems) const {
    return Name(text_.substr(0, text_.size() - 1), 0).is(stems);
  }
  bool ends(std::string_view suffix) const { return text_.ends_with(suffix); }
  bool is_packed_float() const {
    return (!begins({"p"}) || begins({"perm"})) && (ends("ps") || ends("pd") || ends("ph"));
  }
  bool is_scalar_float() const {
    return !begins({"p", "clflush"}) && (ends("ss") || ends("sd") || ends("sh"));
  }
  std::uint8_t element() const {
    return is_packed_float() || is_scalar_float() ? float_size(text_.back()) : integer_size(text_.back());
  }
  std::string_view text() const { return text_; }

  static std::uint8_t float_size(char letter) { return letter == 'd' ? 8 : letter == 's' ? 4 : 2; }
  static std::uint8_t integer_size(char letter) {
    return letter == 'b' ? 1 : letter == 'w' ? 2 : letter == 'd' ? 4 : 8;
  }

 private:
  Name(std::string_view text, int /*verbatim*/) : text_(text) {}
  std::string_view text_;
};

}  // namespace mylna::memcheck
