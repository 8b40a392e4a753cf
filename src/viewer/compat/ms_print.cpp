#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "profile/files.h"
#include "viewer/compat/compat.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

using profile::HeapSnapshot;

struct AxisEnd {
  std::string number;
  std::string_view unit;
};

AxisEnd axis_end(profile::Cost amount, std::string_view unit) {
  using Units = std::vector<std::string_view>;
  const Units units = unit == "B"    ? Units{"B", "KB", "MB", "GB", "TB", "PB", "EB"}
                      : unit == "i"  ? Units{"i", "ki", "Mi", "Gi", "Ti", "Pi", "Ei"}
                      : unit == "ms" ? Units{"ms", "s", "ks", "Ms"}
                                     : Units{unit};
  auto value = static_cast<double>(amount);
  std::size_t step = 0;
  for (; value >= 1000 && step + 1 < units.size(); ++step) value /= unit == "ms" ? 1000 : 1024;
  const int decimals = step == 0 ? 0 : value < 10 ? 3 : value < 100 ? 2 : 1;
  return {fmt::format("{:5.{}f}", value, decimals), units[step]};
}

// A snapshot is a bar, with a line along its top as far as the next one.
std::string ms_print_graph(const profile::HeapProfile& heap, const Settings& settings) {
  const std::size_t width = settings.graph_width;
  const std::size_t height = settings.graph_height;
  const profile::Cost end = std::max<profile::Cost>(heap.snapshots.back().time, 1);
  const profile::Cost peak = std::max<profile::Cost>(heap.peak()->total_bytes(), 1);
  constexpr std::string_view kMarksByRank = " :@#";
  std::vector<std::string> rows(height + 1, std::string(width, ' '));
  const auto draw = [&](std::size_t x, std::size_t y, char mark) {
    if (kMarksByRank.find(mark) > kMarksByRank.find(rows[y][x])) rows[y][x] = mark;
  };
  std::size_t last_x = 0;
  std::size_t last_top = 0;
  char last_mark = ' ';
  for (const HeapSnapshot& snapshot : heap.snapshots) {
    const auto x = static_cast<std::size_t>(
        std::min(ratio(snapshot.time, end) * static_cast<double>(width), static_cast<double>(width - 1)));
    const auto top = static_cast<std::size_t>(static_cast<__int128>(snapshot.total_bytes()) * height / peak);
    const char mark = snapshot.peak ? '#' : snapshot.tree.empty() ? ':' : '@';
    for (std::size_t y = 1; y <= top; ++y) draw(x, y, mark);
    for (std::size_t between = last_x + 1; between < x; ++between) draw(between, last_top, last_mark);
    last_x = x;
    last_top = top;
    last_mark = mark;
  }

  const AxisEnd memory = axis_end(peak, "B");
  const AxisEnd time = axis_end(end, heap.time_unit);
  std::string text = fmt::format("{:>6}\n", memory.unit);
  for (std::size_t y = height; y > 0; --y)
    text += (y == height ? memory.number + "^" : "     |") + rows[y] + '\n';
  return text + fmt::format("   0 +{}>{}\n     0{:>{}}\n", std::string(width - 1, '-'), printable(time.unit),
                            time.number, width);
}

class MsPrintTree {
 public:
  MsPrintTree(const profile::HeapProfile& heap, const HeapSnapshot& snapshot, double threshold)
      : heap_(heap), snapshot_(snapshot), threshold_(threshold), children_(snapshot.tree.size()) {
    for (std::size_t node = 1; node < snapshot.tree.size(); ++node)
      children_[snapshot.tree[node].parent].push_back(node);
  }

  std::string text() {
    append_node(0, "", "");
    return std::move(text_);
  }

 private:
  double percent(profile::Cost bytes) const { return 100 * ratio(bytes, snapshot_.total_bytes()); }

  void append_line(const std::string& start, profile::Cost bytes, std::string_view label) {
    text_ +=
        fmt::format("{}{:05.2f}% ({}B) {}\n", start, percent(bytes), with_commas(bytes), printable(label));
  }

  // The reader bounds the depth of this recursion.
  void append_node(std::size_t node, const std::string& start, const std::string& indent) {
    append_line(start, snapshot_.tree[node].bytes, heap_.labels[snapshot_.tree[node].label]);
    profile::Cost small_bytes = 0;
    std::size_t small_count = 0;
    for (const std::size_t child : children_[node]) {
      const profile::Cost bytes = snapshot_.tree[child].bytes;
      if (threshold_ == 0 || percent(bytes) >= threshold_) {
        append_node(child, indent + "->",
                    indent + (child == children_[node].back() && small_count == 0 ? "  " : "| "));
      } else {
        small_bytes = profile::saturating_sum(small_bytes, bytes);
        ++small_count;
      }
    }
    if (small_count > 0) {
      append_line(
          indent + "->", small_bytes,
          fmt::format("in {}+ places, all below ms_print's threshold ({:05.2f}%)", small_count, threshold_));
    }
    if (small_count > 0 || children_[node].empty()) text_ += indent + '\n';
  }

  const profile::HeapProfile& heap_;
  const HeapSnapshot& snapshot_;
  double threshold_;
  std::vector<std::vector<std::size_t>> children_;
  std::string text_;
};

}  // namespace

std::string ms_print_report(const Settings& settings) {
  const std::string& path = settings.files.front();
  const std::string bytes = profile::read_file(path);
  if (bytes.empty()) throw Error(path + ": the file is empty");
  const profile::HeapProfile heap = profile::parse_massif(bytes, path);

  std::string arguments;
  for (const std::string& argument : settings.arguments) arguments += " " + argument;
  std::string detailed;
  std::string snapshots;
  constexpr std::string_view kColumns = "{:>3} {:>14} {:>16} {:>16} {:>13} {:>12}\n";
  for (std::size_t i = 0; i < heap.snapshots.size(); ++i) {
    const HeapSnapshot& snapshot = heap.snapshots[i];
    if (i == 0 || !heap.snapshots[i - 1].tree.empty()) {
      snapshots += compat_rule() +
                   fmt::format(kColumns, "n", "time(" + printable(heap.time_unit) + ")", "total(B)",
                               "useful-heap(B)", "extra-heap(B)", "stacks(B)") +
                   compat_rule();
    }
    snapshots += fmt::format(kColumns, i, with_commas(snapshot.time), with_commas(snapshot.total_bytes()),
                             with_commas(snapshot.heap_bytes), with_commas(snapshot.extra_bytes),
                             with_commas(snapshot.stack_bytes));
    if (snapshot.tree.empty()) continue;
    detailed += fmt::format("{}{}{}", detailed.empty() ? "" : ", ", i, snapshot.peak ? " (peak)" : "");
    snapshots += MsPrintTree(heap, snapshot, settings.threshold.value_or(1)).text();
  }
  return fmt::format(
      "{0}Command:            {1}\nMassif arguments:   {2}\nms_print arguments:{3}\n{0}\n\n{4}\n"
      "Number of snapshots: {5}\n Detailed snapshots: [{6}]\n\n{7}",
      compat_rule(), printable(heap.command), printable(heap.description), arguments,
      ms_print_graph(heap, settings), heap.snapshots.size(), detailed, snapshots);
}

}  // namespace mylna::viewer
