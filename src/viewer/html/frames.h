#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "viewer/html/sources.h"

namespace mylna::html {

// The distinct frames of a heap profile or of a Memcheck report.
class FrameTable {
 public:
  explicit FrameTable(Sources& sources) : sources_(sources) {}

  std::size_t intern(std::string_view name, std::string_view file, std::uint64_t line,
                     std::string_view object) {
    const auto [entry, is_new] = ids_.emplace(Key(name, file, line, object), ids_.size());
    if (is_new) {
      const std::size_t file_id = sources_.intern(file);
      sources_.want(file_id, line);
      rows_.emplace_back()
          .begin_object()
          .field("name", name)
          .field("file", file_id)
          .field("line", line)
          .field("object", object)
          .end_object();
    }
    return entry->second;
  }

  const std::vector<Json>& rows() const { return rows_; }

 private:
  using Key = std::tuple<std::string, std::string, std::uint64_t, std::string>;

  Sources& sources_;
  std::map<Key, std::size_t> ids_;
  std::vector<Json> rows_;
};

}  // namespace mylna::html
