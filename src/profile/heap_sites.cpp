#include "profile/heap_sites.h"

#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>

#include "debuginfo/user_code.h"

namespace mylna::profile {
namespace {

bool is_frame(const HeapProfile& heap, LabelId label) { return heap.labels[label].starts_with("0x"); }

// Finds the sites of stacks, and gives the frames of one source line one label.
class SiteFinder {
 public:
  explicit SiteFinder(const HeapProfile& heap)
      : heap_(heap), canonical_(heap.labels.size()), is_user_(heap.labels.size()) {
    std::unordered_map<std::string, LabelId> by_text;
    for (LabelId label = 0; label < canonical_.size(); ++label) {
      HeapFrame frame = parse_heap_label(heap.labels[label]);
      is_user_[label] = is_frame(heap, label) && !is_library_frame(frame);
      if (frame.function != kUnknownName) frame.address = 0;
      const bool below_threshold = !is_frame(heap, label) && frame.function.starts_with("in ");
      canonical_[label] = by_text.try_emplace(below_threshold ? "" : heap_label(frame), label).first->second;
    }
  }

  // The index of the site among `frames`: the first of the user's, else the outermost that is known.
  std::size_t site_index(const std::vector<LabelId>& frames) const {
    const auto user =
        std::find_if(frames.begin(), frames.end(), [&](LabelId label) { return is_user_[label]; });
    if (user != frames.end()) return static_cast<std::size_t>(user - frames.begin());
    std::size_t outermost = frames.size() - 1;
    while (outermost > 0 && (!is_frame(heap_, frames[outermost]) || is_nameless(frames[outermost])))
      --outermost;
    return outermost;
  }

  LabelId site_of(const std::vector<LabelId>& frames) const {
    return frames.empty() ? 0 : canonical_[frames[site_index(frames)]];
  }

 private:
  bool is_nameless(LabelId label) const {
    return parse_heap_label(heap_.labels[label]).function == kUnknownName;
  }

  const HeapProfile& heap_;
  std::vector<LabelId> canonical_;
  std::vector<bool> is_user_;
};

// The stacks that a tree stands for, with their bytes as peak_bytes.
std::vector<HeapStack> stacks_of_tree(const std::vector<HeapNode>& tree) {
  std::vector<Cost> own_bytes;
  for (const HeapNode& node : tree) {
    own_bytes.push_back(node.bytes);
    if (node.parent != kNone) own_bytes[node.parent] = std::max<Cost>(own_bytes[node.parent] - node.bytes, 0);
  }
  std::vector<HeapStack> stacks;
  for (std::uint32_t leaf = 0; leaf < tree.size(); ++leaf) {
    if (own_bytes[leaf] == 0) continue;
    HeapStack& stack = stacks.emplace_back();
    stack.figures.peak_bytes = own_bytes[leaf];
    for (std::uint32_t node = leaf; node != 0; node = tree[node].parent)
      stack.frames.push_back(tree[node].label);
    std::reverse(stack.frames.begin(), stack.frames.end());
  }
  return stacks;
}

std::vector<HeapSite> group_by_site(const SiteFinder& finder, const std::vector<HeapStack>& stacks) {
  const auto weight = [](const HeapFigures& figures) {
    return std::pair(figures.peak_bytes, figures.total_bytes);
  };
  std::map<LabelId, std::pair<HeapSite, const HeapStack*>> groups;  // with the largest stack
  for (const HeapStack& stack : stacks) {
    auto& [site, largest] = groups[finder.site_of(stack.frames)];
    site.figures += stack.figures;
    if (largest == nullptr || weight(stack.figures) > weight(largest->figures)) largest = &stack;
  }
  std::vector<HeapSite> sites;
  for (auto& [label, group] : groups) {
    auto& [site, largest] = group;
    site.label = label;
    const std::span<const LabelId> frames = largest->frames;
    if (!frames.empty()) {
      const auto callers = frames.subspan(finder.site_index(largest->frames) + 1);
      site.callers.assign(callers.begin(), callers.end());
    }
    sites.push_back(std::move(site));
  }
  std::stable_sort(sites.begin(), sites.end(), [&](const HeapSite& a, const HeapSite& b) {
    return weight(a.figures) > weight(b.figures);
  });
  return sites;
}

}  // namespace

bool is_library_frame(const HeapFrame& frame) {
  return debuginfo::is_library_code(frame.function == kUnknownName ? "" : frame.function, frame.file,
                                    frame.object);
}

std::vector<HeapSite> heap_sites(const HeapProfile& heap) {
  if (!heap.stacks.empty()) return group_by_site(SiteFinder(heap), heap.stacks);
  const HeapSnapshot* peak = heap.detailed_peak();
  if (peak == nullptr) return {};
  return group_by_site(SiteFinder(heap), stacks_of_tree(peak->tree));
}

std::vector<std::vector<SiteBytes>> heap_timeline(const HeapProfile& heap) {
  const SiteFinder finder(heap);
  std::vector<std::vector<SiteBytes>> timeline;
  for (const HeapSnapshot& snapshot : heap.snapshots) {
    std::vector<SiteBytes>& moment = timeline.emplace_back();
    for (const HeapSite& site : group_by_site(finder, stacks_of_tree(snapshot.tree))) {
      moment.push_back({site.label, site.figures.peak_bytes});
    }
  }
  return timeline;
}

}  // namespace mylna::profile
