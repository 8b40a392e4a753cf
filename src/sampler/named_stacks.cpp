#include "sampler/named_stacks.h"

#include <fmt/core.h>

#include "sampler/perf_map.h"

namespace mylna::sampler {
namespace {

void name_file_code(CodeObject& object, NamedStacks::FramesByAddress& located,
                    debuginfo::Symbolizer& symbolizer) {
  std::vector<Address> addresses;
  for (const auto& entry : located) addresses.push_back(entry.first);
  const std::string file_name = object.name().substr(object.name().rfind('/') + 1);
  symbolizer.resolve_each(
      object.module(), addresses, [&](std::size_t index, std::span<const debuginfo::Frame> found) {
        const Address address = addresses[index];
        NamedStacks::Frames& frames = located[address];
        frames.assign(found.begin(), found.end());
        if (!frames.back().function.empty()) return;
        const auto start = object.rule_at(address) ? object.function_start(address) : std::nullopt;
        frames.back().function = start ? fmt::format("{}+{:#x}", file_name, *start) : file_name;
      });
}

}  // namespace

NamedStacks::NamedStacks(const Recording& recording, debuginfo::Symbolizer& symbolizer) {
  for (const Recording::Node& node : recording.nodes()) {
    if (node.location.object != nullptr) objects_[node.location.object][node.location.address];
  }
  for (auto& [object, located] : objects_) {
    if (object->image()) {
      name_file_code(*object, located, symbolizer);
      continue;
    }
    const PerfMap perf_map = object->process() != 0 ? PerfMap::of_process(object->process()) : PerfMap("");
    for (auto& [address, frames] : located) {
      const std::string_view name = perf_map.name_at(address);
      frames = {{.pc = address, .function = std::string(name.empty() ? object->name() : name)}};
    }
  }
}

}  // namespace mylna::sampler
