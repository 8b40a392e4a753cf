#pragma once

#include <map>
#include <string>
#include <vector>

#include "debuginfo/symbolizer.h"
#include "sampler/recording.h"

namespace mylna::sampler {

// The frames, inlined ones included, of every location in a recording. Each has a function name: its
// symbol, its name in a perf map, `object+0xSTART` in stripped code, or else the name of its mapping.
class NamedStacks {
 public:
  using Frames = std::vector<debuginfo::Frame>;
  using FramesByAddress = std::map<Address, Frames>;

  NamedStacks(const Recording& recording, debuginfo::Symbolizer& symbolizer);

  const std::map<CodeObject*, FramesByAddress>& objects() const { return objects_; }
  const Frames& frames_at(CodeLocation location) const {
    return objects_.at(location.object).at(location.address);
  }
  // The file that the function belongs to, though its lines may come from others; empty if it is not known.
  std::string_view home_file(CodeObject* object, const debuginfo::Frame& real_function) const;

 private:
  std::map<CodeObject*, std::map<Address, std::string>> home_files_;
  std::map<CodeObject*, FramesByAddress> objects_;
};

}  // namespace mylna::sampler
