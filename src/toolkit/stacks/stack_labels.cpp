#include "toolkit/stacks/stack_labels.h"

#include <algorithm>
#include <unordered_map>

#include "report/frames.h"

namespace mylna::toolkit {
namespace {

struct LabelledPlace {
  std::vector<profile::LabelId> labels;
  bool is_outermost = false;
};

LabelledPlace label_place(std::span<const debuginfo::Frame> frames, const options::Options& options,
                          profile::NameTable& labels) {
  LabelledPlace place;
  for (const debuginfo::Frame& each : frames) {
    report::Frame frame{each};
    frame.below_main = report::is_start_up(frame.linkage_name);
    place.labels.push_back(
        labels.intern(profile::heap_label({frame.pc, report::shown_name(frame, options),
                                           frame.file.empty() ? "" : report::shown_file(frame, options),
                                           static_cast<std::uint32_t>(frame.line), frame.object})));
    place.is_outermost = !options.show_below_main && (frame.below_main || frame.linkage_name == "main");
  }
  return place;
}

}  // namespace

std::vector<std::vector<profile::LabelId>> label_stacks(const tool::Process& process,
                                                        const CallContexts& contexts,
                                                        std::span<const StackId> stacks,
                                                        profile::NameTable& labels) {
  const auto trace = [&](StackId stack) {
    return stack == 0 ? std::vector<Address>{0} : contexts.trace(stack);
  };
  std::unordered_map<Address, LabelledPlace> places;
  std::vector<Address> pcs;
  for (const StackId stack : stacks) {
    for (const Address pc : trace(stack)) {
      if (places.try_emplace(pc).second) pcs.push_back(pc);
    }
  }
  std::ranges::sort(pcs);
  for (std::span<const Address> rest = pcs; !rest.empty();) {
    const auto module = process.modules.find(rest.front());
    const auto end = std::find_if(rest.begin() + 1, rest.end(),
                                  [&](Address pc) { return !module || process.modules.find(pc) != module; });
    const std::span<const Address> batch(rest.begin(), end);
    rest = rest.subspan(batch.size());
    const auto keep = [&](std::size_t index, std::span<const debuginfo::Frame> frames) {
      places[batch[index]] = label_place(frames, process.options, labels);
    };
    const debuginfo::Frame unknown{.pc = batch.front()};
    module ? process.symbolizer.resolve_each(*module, batch, keep) : keep(0, {&unknown, 1});
  }

  std::vector<std::vector<profile::LabelId>> result;
  result.reserve(stacks.size());
  for (const StackId stack : stacks) {
    std::vector<profile::LabelId>& frames = result.emplace_back();
    for (const Address pc : trace(stack)) {
      const LabelledPlace& place = places[pc];
      frames.insert(frames.end(), place.labels.begin(), place.labels.end());
      if (place.is_outermost) break;
    }
  }
  return result;
}

}  // namespace mylna::toolkit
