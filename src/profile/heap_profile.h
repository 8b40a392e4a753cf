#pragma once

// The model of heap profiles: Massif's snapshots, and figures by allocation stack over the whole run.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace mylna::profile {

// In HeapProfile::labels. A label is a frame as Massif words it: "0x109208: make (demo.c:15)".
using LabelId = std::uint32_t;

// The parts of a label. One that is no frame, such as "in 3 places, all below massif's threshold (1.00%)",
// is all `function`.
struct HeapFrame {
  Address address = 0;
  std::string_view function;
  std::string_view file;
  std::uint32_t line = 0;
  std::string_view object;  // in the label only if there is no file
};
HeapFrame parse_heap_label(std::string_view label);
std::string heap_label(const HeapFrame& frame);

// The root stands for the allocation functions, and a node's children are its callers.
struct HeapNode {
  LabelId label = 0;
  std::uint32_t parent = kNone;
  std::uint32_t child_count = 0;
  Cost bytes = 0;
};

struct HeapSnapshot {
  Cost time = 0;
  Cost heap_bytes = 0;
  Cost extra_bytes = 0;  // the allocator's overhead
  Cost stack_bytes = 0;
  bool peak = false;
  std::vector<HeapNode> tree;  // in preorder; empty unless the snapshot is a detailed one

  Cost total_bytes() const { return saturating_sum(saturating_sum(heap_bytes, extra_bytes), stack_bytes); }
};

struct HeapFigures {
  Cost peak_bytes = 0;  // live at the whole heap's peak
  Cost total_bytes = 0;
  Cost total_blocks = 0;
  Cost short_lived_blocks = 0;  // freed before their thread allocated another
  Cost unfreed_bytes = 0;
  Cost unfreed_blocks = 0;

  HeapFigures& operator+=(const HeapFigures& other);
};

struct HeapStack {
  std::vector<LabelId> frames;  // innermost first, without the allocation function
  HeapFigures figures;
};

struct HeapProfile {
  std::string description = "(none)";  // the tool's options
  std::string command;
  std::string time_unit = "i";  // "i", "ms" or "B"
  NameTable labels;
  std::vector<HeapSnapshot> snapshots;
  std::vector<HeapStack> stacks;  // Valgrind's files have none

  // The one marked as the peak, unless another is larger; null if there are no snapshots.
  const HeapSnapshot* peak() const;
  // The largest that has a tree, or null. A file keeps `stacks` only if there is one.
  const HeapSnapshot* detailed_peak() const;
};

inline constexpr std::string_view kHeapRootLabel =
    "(heap allocation functions) malloc/new/new[], --alloc-fns, etc.";
inline constexpr std::string_view kPagesRootLabel =
    "(page allocation syscalls) mmap/mremap/brk, --alloc-fns, etc.";

struct LiveBytes {
  std::span<const LabelId> frames;  // innermost first
  Cost bytes = 0;
};

// The tree of a detailed snapshot. Siblings that hold less than `threshold_percent` of the whole become one.
std::vector<HeapNode> build_heap_tree(NameTable& labels, std::span<const LiveBytes> live,
                                      double threshold_percent, std::string_view root = kHeapRootLabel);

}  // namespace mylna::profile
