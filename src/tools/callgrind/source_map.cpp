#include "tools/callgrind/source_map.h"

#include <fmt/core.h>

#include <algorithm>

#include "debuginfo/names.h"
#include "debuginfo/plt.h"

namespace mylna::callgrind {

void SourceMap::expect(const Function& function, Address pc) {
  if (function.module == nullptr) return;
  Object& object = objects_[function.module];
  if (object.frames.try_emplace(pc).second) object.expected.push_back(pc);
}

void SourceMap::look_up(const debuginfo::Module& module, Object& object) {
  std::vector<Address> pcs = std::exchange(object.expected, {});
  std::sort(pcs.begin(), pcs.end());
  const options::Options& options = process_.options;
  const auto name_of = [&](const debuginfo::Frame& frame) {
    return keep(options.demangle || frame.linkage_name.empty() ? frame.function : frame.linkage_name);
  };
  process_.symbolizer.resolve_each(
      module, pcs, [&](std::size_t index, std::span<const debuginfo::Frame> found) {
        const auto first = static_cast<std::uint32_t>(frames_.size());
        for (const debuginfo::Frame& frame :
             found.first(options.callgrind.inlined_functions ? found.size() : 1))
          frames_.push_back({name_of(frame), keep(frame.path()), static_cast<std::uint32_t>(frame.line)});
        frames_.back().function = name_of(found.back());
        object.frames[pcs[index]] = {first, static_cast<std::uint32_t>(frames_.size() - first)};
      });
}

std::span<const profile::SourceFrame> SourceMap::frames(const Function& function, Address pc) {
  if (function.module == nullptr) return {};
  expect(function, pc);
  Object& object = objects_[function.module];
  if (!object.expected.empty()) look_up(*function.module, object);
  const Frames found = object.frames[pc];
  return std::span(frames_).subspan(found.first, found.count);
}

bool SourceMap::has_lines(const Function& function) {
  const auto at_start = frames(function, function.range.start);
  return !at_start.empty() && at_start.front().file != profile::kUnknownName;
}

std::string SourceMap::stub_name(const Function& function) {
  const debuginfo::Module& module = *function.module;
  auto& names = objects_[&module].stub_names;
  if (!names) {
    names.emplace();
    if (const auto image = module.image()) {
      for (const debuginfo::PltStub& stub : debuginfo::find_plt_stubs(*image)) {
        if (!stub.target.empty()) (*names)[stub.range.start + module.bias] = stub.target;
      }
    }
  }
  const auto found = names->find(function.range.start);
  return found == names->end() ? nameless(function) : debuginfo::demangle(found->second + "@plt");
}

std::string_view SourceMap::name(const Function& function) {
  const auto at_start = frames(function, function.range.start);
  if (!at_start.empty() && at_start.back().function != profile::kUnknownName) return at_start.back().function;
  constexpr std::uint64_t kLargestStub = 16;
  const bool may_be_stub = function.module != nullptr && function.range.size() <= kLargestStub;
  return keep(may_be_stub ? stub_name(function) : nameless(function));
}

std::string SourceMap::name(const Context& context) {
  std::string text(name(*context.function));
  if (context.level > 0) text += fmt::format("'{}", context.level + 1);
  for (const Function* caller : context.callers) text += fmt::format("'{}", name(*caller));
  return text;
}

}  // namespace mylna::callgrind
