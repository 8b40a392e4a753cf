#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "viewer/html/json.h"

namespace mylna::html {

using ChunkId = std::size_t;

// The page's data, in pieces that it unpacks only when a view needs them. web/src/data/format.ts defines what
// they hold. They are deflated and in base64, so nothing in them can be taken for markup.
class Chunks {
 public:
  // The page is usable once the browser has read the early chunks.
  enum class Place { kEarly, kLate };

  // Equal contents share one chunk.
  ChunkId add(const Json& json, Place place = Place::kLate);

  // The whole page: style, script, manifest and chunks.
  std::string page(const Json& manifest) const;

 private:
  struct Chunk {
    std::string packed;
    Place place = Place::kLate;
  };
  using Fingerprint = std::tuple<std::size_t, std::size_t, std::uint64_t>;

  std::vector<Chunk> chunks_;
  std::map<Fingerprint, ChunkId> ids_;
};

}  // namespace mylna::html
