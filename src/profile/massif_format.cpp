// Massif's format. massif-visualizer refuses comments and unknown lines, so the figures by stack travel as
// one branch of zero bytes in the peak's tree: see docs/formats.md.

#include <fmt/core.h>

#include <algorithm>

#include "profile/files.h"
#include "profile/line_reader.h"
#include "profile/writers.h"

namespace mylna::profile {
namespace {

constexpr std::string_view kFiguresLabel = "(figures by allocation stack, for mylna-report)";
constexpr Cost HeapFigures::*kFigureColumns[] = {
    &HeapFigures::peak_bytes,         &HeapFigures::total_bytes,   &HeapFigures::total_blocks,
    &HeapFigures::short_lived_blocks, &HeapFigures::unfreed_bytes, &HeapFigures::unfreed_blocks};

std::string figures_branch(const HeapProfile& heap) {
  std::vector<std::uint32_t> numbers(heap.labels.size(), kNone);
  std::uint32_t frame_count = 0;
  std::string frames;
  std::string stacks;
  for (const HeapStack& stack : heap.stacks) {
    stacks += "  n0: 0 stack";
    for (const auto column : kFigureColumns) stacks += fmt::format(" {}", stack.figures.*column);
    stacks += " @";
    for (const LabelId label : stack.frames) {
      if (numbers[label] == kNone) {
        numbers[label] = frame_count++;
        frames += fmt::format("  n0: 0 frame {}\n", on_one_line(heap.labels[label]));
      }
      stacks += fmt::format(" {}", numbers[label]);
    }
    stacks += '\n';
  }
  return fmt::format(" n{}: 0 {}\n{}{}", frame_count + heap.stacks.size(), kFiguresLabel, frames, stacks);
}

std::string tree_text(const HeapProfile& heap, const std::vector<HeapNode>& tree, bool with_figures) {
  std::string text;
  std::vector<std::size_t> depths;
  for (const HeapNode& node : tree) {
    depths.push_back(node.parent == kNone ? 0 : depths[node.parent] + 1);
    text.append(depths.back(), ' ');
    text += fmt::format("n{}: {} {}\n", node.child_count + (with_figures && node.parent == kNone), node.bytes,
                        on_one_line(heap.labels[node.label]));
  }
  return with_figures ? text + figures_branch(heap) : text;
}

class MassifParser {
 public:
  MassifParser(std::string_view bytes, std::string_view name)
      : lines_(bytes, name), cut_(!bytes.ends_with('\n')) {}

  HeapProfile parse() {
    read_header();
    for (std::string_view line; next(line);) {
      if (!take_prefix(line, "snapshot=")) lines_.fail("expected 'snapshot=', not " + quotation(line));
      lines_.take_number(line);
      read_snapshot();
    }
    if (heap_.snapshots.empty()) lines_.fail("the file is truncated: it has no snapshot");
    if (cut_ && last_line_.starts_with("#")) lines_.fail("the file is truncated before a snapshot");
    return std::move(heap_);
  }

 private:
  static constexpr std::size_t kMaxDepth = 10000;

  struct NodeLine {
    std::uint32_t child_count;
    Cost bytes;
    std::string_view label;
  };

  bool next(std::string_view& line) {
    while (lines_.next(line)) {
      last_line_ = line;
      if (line[0] != '#') return true;
    }
    return false;
  }

  std::string_view expect(std::string_view start) {
    std::string_view line;
    if (!next(line)) lines_.fail(fmt::format("the file is truncated: a line '{}...' is missing", start));
    if (!take_prefix(line, start))
      lines_.fail(fmt::format("expected '{}...', not {}", start, quotation(line)));
    return line;
  }

  Cost take_size(std::string_view& text) const {
    const Cost value = lines_.take_cost(text);
    if (value < 0) lines_.fail("a size or time is negative");
    return value;
  }

  Cost expect_size(std::string_view start) {
    std::string_view text = expect(start);
    const Cost value = take_size(text);
    if (!text.empty()) lines_.fail("a number is followed by " + quotation(text));
    return value;
  }

  void read_header() {
    heap_.description.clear();
    bool has_command = false;
    for (std::string_view line; next(line);) {
      if (take_prefix(line, "time_unit:")) {
        heap_.time_unit = trimmed(line);
        return;
      }
      if (line.starts_with("snapshot=")) break;
      if (!has_command && take_prefix(line, "desc:")) {
        heap_.description += fmt::format("{}{}", heap_.description.empty() ? "" : " ", trimmed(line));
      } else if (has_command || take_prefix(line, "cmd:")) {
        heap_.command += fmt::format("{}{}", has_command ? " " : "", trimmed(line));
        has_command = true;
      } else {
        lines_.fail("expected 'desc:', 'cmd:' or 'time_unit:', not " + quotation(line));
      }
    }
    lines_.fail("the 'time_unit:' line is missing");
  }

  void read_snapshot() {
    HeapSnapshot snapshot;
    snapshot.time = expect_size("time=");
    snapshot.heap_bytes = expect_size("mem_heap_B=");
    snapshot.extra_bytes = expect_size("mem_heap_extra_B=");
    snapshot.stack_bytes = expect_size("mem_stacks_B=");
    const std::string_view kind = expect("heap_tree=");
    snapshot.peak = kind == "peak";
    if (snapshot.peak || kind == "detailed") {
      snapshot.tree = read_tree();
    } else if (kind != "empty") {
      lines_.fail("unknown kind of heap tree " + quotation(kind));
    }
    heap_.snapshots.push_back(std::move(snapshot));
  }

  NodeLine read_node() {
    std::string_view text = expect("n");
    const std::uint64_t children = lines_.take_number(text);
    if (children >= kNone || !take_prefix(text, ":"))
      lines_.fail("a node of the heap tree must start 'nCHILDREN:'");
    const Cost bytes = take_size(text);
    return {static_cast<std::uint32_t>(children), bytes, trimmed(text)};
  }

  std::vector<HeapNode> read_tree() {
    struct Open {
      std::uint32_t node;
      std::uint32_t children_left;
    };
    std::vector<HeapNode> tree;
    std::vector<Open> path;
    do {
      const NodeLine line = read_node();
      if (!path.empty()) --path.back().children_left;
      if (path.size() == 1 && line.label == kFiguresLabel) {
        --tree[0].child_count;
        read_figures(line.child_count);
      } else {
        if (path.size() == kMaxDepth)
          lines_.fail(fmt::format("the heap tree is deeper than the limit of {}", kMaxDepth));
        tree.push_back({heap_.labels.intern(line.label), path.empty() ? kNone : path.back().node,
                        line.child_count, line.bytes});
        path.push_back({static_cast<std::uint32_t>(tree.size() - 1), line.child_count});
      }
      while (!path.empty() && path.back().children_left == 0) path.pop_back();
    } while (!path.empty());
    return tree;
  }

  void read_figures(std::uint32_t line_count) {
    std::vector<LabelId> frames;
    for (std::uint32_t i = 0; i < line_count; ++i) {
      std::string_view text = read_node().label;
      if (take_prefix(text, "frame ")) {
        frames.push_back(heap_.labels.intern(text));
        continue;
      }
      if (!take_prefix(text, "stack ")) lines_.fail("expected 'frame' or 'stack', not " + quotation(text));
      HeapStack stack;
      for (const auto column : kFigureColumns) stack.figures.*column = take_size(text);
      if (take_word(text) != "@") lines_.fail("a stack's six figures must be followed by '@'");
      while (!text.empty()) {
        const std::uint64_t frame = lines_.take_number(text);
        if (frame >= frames.size()) lines_.fail(fmt::format("frame {} is not defined", frame));
        stack.frames.push_back(frames[frame]);
      }
      heap_.stacks.push_back(std::move(stack));
    }
  }

  LineReader lines_;
  bool cut_;
  std::string_view last_line_;
  HeapProfile heap_;
};

}  // namespace

HeapProfile parse_massif(std::string_view bytes, std::string_view name) {
  return MassifParser(bytes, name).parse();
}

std::string massif_text(const HeapProfile& heap) {
  const HeapSnapshot* carrier = heap.stacks.empty() ? nullptr : heap.detailed_peak();
  std::string text = fmt::format("desc: {}\ncmd: {}\ntime_unit: {}\n", on_one_line(heap.description),
                                 on_one_line(heap.command), heap.time_unit);
  for (std::size_t i = 0; i < heap.snapshots.size(); ++i) {
    const HeapSnapshot& snapshot = heap.snapshots[i];
    const char* const kind = snapshot.tree.empty() ? "empty" : snapshot.peak ? "peak" : "detailed";
    text += fmt::format(
        "#-----------\nsnapshot={}\n#-----------\n"
        "time={}\nmem_heap_B={}\nmem_heap_extra_B={}\nmem_stacks_B={}\nheap_tree={}\n",
        i, snapshot.time, snapshot.heap_bytes, snapshot.extra_bytes, snapshot.stack_bytes, kind);
    text += tree_text(heap, snapshot.tree, &snapshot == carrier);
  }
  return text;
}

}  // namespace mylna::profile
