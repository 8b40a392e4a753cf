#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

namespace mylna::profile {

inline constexpr std::string_view kUnknownName = "???";

// Numbers distinct strings. Number 0 is "???", which the empty string maps to as well.
// The views that it hands out last as long as the table, across moves too.
class NameTable {
 public:
  NameTable() { intern(kUnknownName); }
  NameTable(NameTable&&) = default;
  NameTable& operator=(NameTable&&) = default;

  std::uint32_t intern(std::string_view name);
  std::string_view operator[](std::uint32_t id) const { return names_[id]; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(names_.size()); }

 private:
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, std::uint32_t> ids_;
};

std::string_view base_name(std::string_view path);

// Hashes a key of integers that has no padding.
struct BytesHash {
  template <class Key>
  std::size_t operator()(const Key& key) const {
    static_assert(std::has_unique_object_representations_v<Key>);
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(&key), sizeof key});
  }
};

}  // namespace mylna::profile
