#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>

namespace mylna::syscalls {

// A parameter's name that is put together for one report, such as "mmsg[3].msg_len". It does not allocate.
class Label {
 public:
  template <class... Parts>
  explicit Label(const Parts&... parts) {
    (append(parts), ...);
  }
  // `name` alone, unless it ends in a dot.
  static Label of_field(std::string_view name, std::string_view field) {
    return name.ends_with('.') ? Label(name, field) : Label(name);
  }

  operator std::string_view() const { return {text_.data(), size_}; }

 private:
  void append(std::string_view part) { size_ += part.copy(text_.data() + size_, text_.size() - size_); }
  void append(std::uint64_t index) {
    size_ = std::to_chars(text_.data() + size_, text_.data() + text_.size(), index).ptr - text_.data();
  }

  std::array<char, 64> text_;
  std::size_t size_ = 0;
};

}  // namespace mylna::syscalls
