#include "profile/heap_profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "profile/line_reader.h"

namespace mylna::profile {
namespace {

// The '(' that matches the ')' at the end of `text`.
std::size_t opening_parenthesis(std::string_view text) {
  int depth = 0;
  for (std::size_t i = text.size(); text.ends_with(')') && i-- > 0;) {
    depth += (text[i] == ')') - (text[i] == '(');
    if (depth == 0) return i;
  }
  return std::string_view::npos;
}

struct HeapBranch {
  LabelId label = 0;
  Cost bytes = 0;
  std::vector<std::uint32_t> children;
};

std::vector<HeapBranch> merge_stacks(LabelId root, std::span<const LiveBytes> live) {
  std::vector<HeapBranch> branches = {{root}};
  std::unordered_map<std::uint64_t, std::uint32_t> child_ids;
  for (const LiveBytes& stack : live) {
    std::uint32_t branch = 0;
    branches[0].bytes += stack.bytes;
    for (const LabelId label : stack.frames) {
      const auto [entry, added] = child_ids.try_emplace(std::uint64_t{branch} << 32 | label, branches.size());
      if (added) {
        branches[branch].children.push_back(entry->second);
        branches.push_back({label});
      }
      branch = entry->second;
      branches[branch].bytes += stack.bytes;
    }
  }
  return branches;
}

}  // namespace

HeapFrame parse_heap_label(std::string_view label) {
  HeapFrame frame{.function = label};
  if (!label.starts_with("0x")) return frame;
  const char* const stop =
      std::from_chars(label.data() + 2, label.data() + label.size(), frame.address, 16).ptr;
  label.remove_prefix(static_cast<std::size_t>(stop - label.data()));
  if (!take_prefix(label, ": ")) return {.function = frame.function};

  frame.function = label;
  const std::size_t open = opening_parenthesis(label);
  if (open == std::string_view::npos || open == 0 || label[open - 1] != ' ') return frame;
  std::string_view place = label.substr(open + 1, label.size() - open - 2);
  const std::size_t colon = place.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && place[colon] == ':') {
    std::from_chars(place.data() + colon + 1, place.data() + place.size(), frame.line);
    frame.file = place.substr(0, colon);
  } else if (take_prefix(place, "in ")) {
    frame.object = place;
  } else {
    return frame;
  }
  frame.function = label.substr(0, open - 1);
  return frame;
}

std::string heap_label(const HeapFrame& frame) {
  std::string label =
      fmt::format("0x{:X}: {}", frame.address, frame.function.empty() ? kUnknownName : frame.function);
  if (!frame.file.empty()) return label + fmt::format(" ({}:{})", frame.file, frame.line);
  return frame.object.empty() ? label : label + fmt::format(" (in {})", frame.object);
}

HeapFigures& HeapFigures::operator+=(const HeapFigures& other) {
  peak_bytes = saturating_sum(peak_bytes, other.peak_bytes);
  total_bytes = saturating_sum(total_bytes, other.total_bytes);
  total_blocks = saturating_sum(total_blocks, other.total_blocks);
  short_lived_blocks = saturating_sum(short_lived_blocks, other.short_lived_blocks);
  unfreed_bytes = saturating_sum(unfreed_bytes, other.unfreed_bytes);
  unfreed_blocks = saturating_sum(unfreed_blocks, other.unfreed_blocks);
  return *this;
}

const HeapSnapshot* HeapProfile::peak() const {
  const auto rank = [](const HeapSnapshot& snapshot) {
    return std::tuple(snapshot.total_bytes(), snapshot.peak, !snapshot.tree.empty());
  };
  const auto highest =
      std::max_element(snapshots.begin(), snapshots.end(),
                       [&](const HeapSnapshot& a, const HeapSnapshot& b) { return rank(a) < rank(b); });
  return highest == snapshots.end() ? nullptr : &*highest;
}

const HeapSnapshot* HeapProfile::detailed_peak() const {
  const HeapSnapshot* best = nullptr;
  for (const HeapSnapshot& snapshot : snapshots) {
    if (snapshot.tree.empty()) continue;
    if (best == nullptr ||
        std::pair(snapshot.total_bytes(), snapshot.peak) > std::pair(best->total_bytes(), best->peak)) {
      best = &snapshot;
    }
  }
  return best;
}

std::vector<HeapNode> build_heap_tree(NameTable& labels, std::span<const LiveBytes> live,
                                      double threshold_percent, std::string_view root) {
  std::vector<HeapBranch> branches = merge_stacks(labels.intern(root), live);
  const double least_bytes = static_cast<double>(branches[0].bytes) * threshold_percent / 100;
  const auto is_significant = [&](std::uint32_t id) {
    return static_cast<double>(branches[id].bytes) >= least_bytes &&
           (branches[id].bytes > 0 || threshold_percent == 0);
  };

  std::vector<HeapNode> tree;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pending = {{0, kNone}};  // branch, parent node
  while (!pending.empty()) {
    const auto [id, parent] = pending.back();
    pending.pop_back();
    std::vector<std::uint32_t> children = std::move(branches[id].children);
    std::stable_sort(children.begin(), children.end(),
                     [&](std::uint32_t a, std::uint32_t b) { return branches[a].bytes > branches[b].bytes; });
    const auto small = std::find_if_not(children.begin(), children.end(), is_significant);
    if (const auto count = children.end() - small; count > 0) {
      HeapBranch rest{labels.intern(fmt::format("in {} {} below massif's threshold ({:.2f}%)", count,
                                                count == 1 ? "place," : "places, all", threshold_percent))};
      for (auto child = small; child != children.end(); ++child) rest.bytes += branches[*child].bytes;
      children.erase(small, children.end());
      children.push_back(static_cast<std::uint32_t>(branches.size()));
      branches.push_back(rest);
    }
    for (auto child = children.rbegin(); child != children.rend(); ++child)
      pending.emplace_back(*child, tree.size());
    tree.push_back(
        {branches[id].label, parent, static_cast<std::uint32_t>(children.size()), branches[id].bytes});
  }
  return tree;
}

}  // namespace mylna::profile
