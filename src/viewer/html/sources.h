#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "profile/names.h"
#include "viewer/html/chunks.h"
#include "viewer/settings.h"

namespace mylna::html {

// The files that a page names. It carries only the passages that its views show, since pages get passed
// around.
class Sources {
 public:
  explicit Sources(const viewer::Settings& settings) : settings_(settings) {}

  // 0 for an unknown file.
  std::size_t intern(std::string_view path);
  void want(std::size_t file, std::uint64_t line);

  ChunkId write(Chunks& chunks) const;

 private:
  const viewer::Settings& settings_;
  profile::NameTable paths_;
  std::vector<std::set<std::uint64_t>> wanted_{1};  // by file
};

}  // namespace mylna::html
