#include "sampler/named_stacks.h"

#include <fmt/core.h>

#include "sampler/kernel_symbols.h"
#include "sampler/perf_map.h"

namespace mylna::sampler {
namespace {

// An optimiser splits a function and inlines the part again, or unrolls a recursion. It is still one
// function.
void join_self_inlining(NamedStacks::Frames& frames) {
  while (frames.size() > 1 && frames[frames.size() - 2].function == frames.back().function) {
    const Address start = frames.back().function_start;
    frames.pop_back();
    frames.back().inlined = false;
    frames.back().function_start = start;
  }
}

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
        join_self_inlining(frames);
        if (!frames.back().function.empty()) return;
        const auto start = object.rule_at(address) ? object.function_start(address) : std::nullopt;
        frames.back().function = start ? fmt::format("{}+{:#x}", file_name, *start) : file_name;
      });
}

// The source file of each function's first instruction, by its start.
std::map<Address, std::string> find_home_files(CodeObject& object,
                                               const NamedStacks::FramesByAddress& located,
                                               debuginfo::Symbolizer& symbolizer) {
  std::map<Address, std::string> homes;
  std::vector<Address> starts;
  for (const auto& [address, frames] : located) {
    const debuginfo::Frame& real = frames.back();
    if (real.function_start != 0 && !real.file.empty() && homes.emplace(real.function_start, "").second)
      starts.push_back(real.function_start);
  }
  symbolizer.resolve_each(object.module(), starts,
                          [&](std::size_t index, std::span<const debuginfo::Frame> found) {
                            homes[starts[index]] = found.back().path();
                          });
  return homes;
}

void name_kernel_code(const CodeObject& kernel, NamedStacks::FramesByAddress& located) {
  const KernelSymbols symbols = located.size() > 1 ? KernelSymbols::of_running_kernel() : KernelSymbols("");
  for (auto& [address, frames] : located) {
    const std::string_view name = address == 0 ? std::string_view(kernel.name()) : symbols.name_at(address);
    frames = {{.function = std::string(name.empty() ? "[kernel code]" : name)}};
  }
}

}  // namespace

std::string_view NamedStacks::home_file(CodeObject* object, const debuginfo::Frame& real_function) const {
  const auto of_object = home_files_.find(object);
  if (of_object == home_files_.end()) return {};
  const auto home = of_object->second.find(real_function.function_start);
  return home != of_object->second.end() ? std::string_view(home->second) : std::string_view();
}

NamedStacks::NamedStacks(const Recording& recording, debuginfo::Symbolizer& symbolizer) {
  for (const Recording::Node& node : recording.nodes()) {
    if (node.location.object != nullptr) objects_[node.location.object][node.location.address];
  }
  for (auto& [object, located] : objects_) {
    if (object->image()) {
      name_file_code(*object, located, symbolizer);
      home_files_[object] = find_home_files(*object, located, symbolizer);
      continue;
    }
    if (object == &recording.kernel()) {
      name_kernel_code(*object, located);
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
