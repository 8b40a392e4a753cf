#pragma once

#include <string>
#include <vector>

namespace mylna::viewer {

using Cells = std::vector<std::string>;

// Lines up columns. A column that has no text in any row is left out.
class Table {
 public:
  void add_number_column(std::string title) { columns_.push_back({std::move(title), true}); }
  void add_text_column(std::string title) { columns_.push_back({std::move(title), false}); }

  void add_row(Cells cells) { rows_.push_back({std::move(cells), false}); }
  // A line that ignores the columns.
  void add_line(std::string text) { rows_.push_back({{std::move(text)}, true}); }

  std::string text() const;

 private:
  struct Column {
    std::string title;
    bool right_aligned;
  };
  struct Row {
    Cells cells;
    bool free;
  };

  std::vector<Column> columns_;
  std::vector<Row> rows_;
};

inline Cells operator+(Cells left, const Cells& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// A title, with a blank line before it.
inline std::string heading(const std::string& title) { return "\n== " + title + "\n"; }

}  // namespace mylna::viewer
