#include "viewer/text/table.h"

#include <algorithm>

namespace mylna::viewer {
namespace {

// One very long name must not push every other row's next column off the screen.
constexpr std::size_t kWidestTextColumn = 80;

std::size_t display_width(const std::string& text) {
  return static_cast<std::size_t>(
      std::count_if(text.begin(), text.end(), [](unsigned char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace

std::string Table::text() const {
  std::vector<std::size_t> widths(columns_.size());
  for (const Row& row : rows_) {
    for (std::size_t i = 0; !row.free && i < row.cells.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(display_width(row.cells[i]), kWidestTextColumn));
    }
  }
  Cells titles;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (widths[i] != 0) widths[i] = std::max(widths[i], display_width(columns_[i].title));
    titles.push_back(columns_[i].title);
  }

  std::string text;
  const auto append = [&](const Cells& cells) {
    std::string line;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string padding(widths[i] - std::min(widths[i], display_width(cells[i])), ' ');
      line += (columns_[i].right_aligned ? padding + cells[i] : cells[i] + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  };
  append(titles);
  for (const Row& row : rows_) {
    if (row.free) {
      text += row.cells.front() + '\n';
    } else {
      append(row.cells);
    }
  }
  return text;
}

}  // namespace mylna::viewer
