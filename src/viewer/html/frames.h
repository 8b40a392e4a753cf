#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "profile/heap_profile.h"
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

  // For a frame as Massif and DHAT word it.
  std::size_t intern_label(std::string_view label) {
    const profile::HeapFrame frame = profile::parse_heap_label(label);
    const bool nameless = frame.function == profile::kUnknownName && frame.address != 0;
    return intern(nameless ? fmt::format("0x{:X}", frame.address) : std::string(frame.function), frame.file,
                  frame.line, frame.object);
  }

  const std::vector<Json>& rows() const { return rows_; }

 private:
  using Key = std::tuple<std::string, std::string, std::uint64_t, std::string>;

  Sources& sources_;
  std::map<Key, std::size_t> ids_;
  std::vector<Json> rows_;
};

}  // namespace mylna::html
