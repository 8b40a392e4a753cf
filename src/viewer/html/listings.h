#pragma once

#include <span>
#include <vector>

#include "viewer/disassembly.h"
#include "viewer/html/variant.h"

namespace mylna::html {

// Costs by line and by instruction. They are most of a page, so they come in shards of a few functions each.
class Listings {
 public:
  Listings(const profile::Profile& profile, const viewer::Settings& settings, Chunks& chunks,
           Sources& sources);

  // The array of the shards' chunks, for the nodes that are `wanted`. The costliest get instructions, until
  // `budget` is used up.
  Json shards(const Variant& variant, std::vector<bool> wanted, std::size_t budget);

 private:
  using CodeCosts = std::span<const profile::CodeCost>;

  void add_lines(Json& json, const Variant& variant, CodeCosts lines);
  // Returns how many it decoded.
  std::size_t add_instructions(Json& json, const Variant& variant, CodeCosts costs);
  std::size_t file_of(profile::Position position) const { return files_[position.file]; }

  Chunks& chunks_;
  Sources& sources_;
  viewer::Disassembler disassembler_;
  std::vector<std::size_t> files_;  // the page's number for each of the profile's
};

}  // namespace mylna::html
