#pragma once

#include <optional>
#include <string_view>

namespace mylna::options {

// A view of the user's variables, which are not the runtime's own.
class Environment {
 public:
  // `entries` are NAME=VALUE strings, up to a null pointer.
  explicit Environment(const char* const* entries = nullptr) : entries_(entries) {}

  std::optional<std::string_view> get(std::string_view name) const {
    for (const char* const* entry = entries_; entry != nullptr && *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      if (text.size() > name.size() && text[name.size()] == '=' && text.starts_with(name)) {
        return text.substr(name.size() + 1);
      }
    }
    return std::nullopt;
  }

 private:
  const char* const* entries_;
};

}  // namespace mylna::options
