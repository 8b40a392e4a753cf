#include <algorithm>
#include <map>

#include "profile/heap_sites.h"
#include "viewer/html/frames.h"
#include "viewer/html/sections.h"

namespace mylna::html {
namespace {

using profile::Cost;
using profile::LabelId;
using Timeline = std::vector<std::vector<profile::SiteBytes>>;

constexpr std::size_t kMostBands = 9;  // as many as the page has colours for

// The sites that were largest at some moment, which need not be the peak.
std::vector<LabelId> largest_sites(const profile::HeapProfile& heap, const Timeline& timeline) {
  std::map<LabelId, Cost> most;
  for (const auto& moment : timeline) {
    for (const auto& [label, bytes] : moment) most[label] = std::max(most[label], bytes);
  }
  std::vector<LabelId> sites;
  for (const auto& entry : most) {
    const bool is_frame = heap.labels[entry.first].starts_with("0x");  // not "in 3 places, all below..."
    if (is_frame) sites.push_back(entry.first);
  }
  std::stable_sort(sites.begin(), sites.end(), [&](LabelId a, LabelId b) { return most[a] > most[b]; });
  sites.resize(std::min(sites.size(), kMostBands));
  return sites;
}

std::vector<Cost> bytes_by_site(const std::vector<LabelId>& sites,
                                const std::vector<profile::SiteBytes>& moment) {
  std::vector<Cost> sizes(sites.size());
  for (const auto& [label, bytes] : moment) {
    const auto site = std::find(sites.begin(), sites.end(), label);
    if (site != sites.end()) sizes[site - sites.begin()] = bytes;
  }
  return sizes;
}

Json tree_rows(const std::vector<profile::HeapNode>& tree, const std::vector<std::size_t>& frame_of) {
  Json rows;
  rows.begin_array();
  std::vector<int> depths(tree.size(), -1);
  for (std::size_t node = 1; node < tree.size(); ++node) {
    depths[node] = depths[tree[node].parent] + 1;
    if (tree[node].bytes > 0) rows.tuple(depths[node], frame_of[tree[node].label], tree[node].bytes);
  }
  return rows.end_array();
}

}  // namespace

ChunkId heap_section(const profile::HeapProfile& heap, std::string_view file, Chunks& chunks,
                     Sources& sources) {
  FrameTable frames(sources);
  std::vector<std::size_t> frame_of;
  for (LabelId label = 0; label < heap.labels.size(); ++label) {
    frame_of.push_back(frames.intern_label(heap.labels[label]));
  }
  const Timeline timeline = profile::heap_timeline(heap);
  const std::vector<LabelId> sites = largest_sites(heap, timeline);
  const profile::HeapSnapshot* peak = heap.detailed_peak() ? heap.detailed_peak() : heap.peak();

  Json json;
  json.begin_object().field("timeUnit", heap.time_unit).field("frames", frames.rows());
  json.field("peak", peak ? peak - heap.snapshots.data() : 0);
  json.key("facts").begin_array().tuple("Command", heap.command).tuple("File", file);
  json.tuple("Options", heap.description).end_array();
  json.key("sites").begin_array();
  for (const LabelId site : sites) json.value(frame_of[site]);
  json.end_array().key("snapshots").begin_array();
  for (std::size_t i = 0; i < heap.snapshots.size(); ++i) {
    const profile::HeapSnapshot& snapshot = heap.snapshots[i];
    json.begin_object().field("time", snapshot.time).field("heap", snapshot.heap_bytes);
    json.field("extra", snapshot.extra_bytes).field("stacks", snapshot.stack_bytes);
    if (!snapshot.tree.empty()) {
      json.field("bySite", bytes_by_site(sites, timeline[i]));
      json.field("tree", chunks.add(tree_rows(snapshot.tree, frame_of)));
    }
    json.end_object();
  }
  return chunks.add(json.end_array().end_object(), Chunks::Place::kEarly);
}

}  // namespace mylna::html
