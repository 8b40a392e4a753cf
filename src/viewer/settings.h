#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "options/manual.h"

namespace mylna::viewer {

// The name that the program was called by.
enum class Personality { kReport, kCallgrindAnnotate, kMsPrint, kCgAnnotate, kCgDiff, kCgMerge };

enum class Tree { kNone, kCaller, kCalling, kBoth };

struct SortKey {
  std::string event;
  std::optional<double> threshold;
};

// What the user asked for. In a path to write to, "-" is standard output and empty is no output.
struct Settings {
  Personality personality = Personality::kReport;
  options::Document document = options::Document::kNone;
  std::vector<std::string> files;
  std::vector<std::string> arguments;  // as given

  std::vector<std::string> show;
  std::vector<SortKey> sort;
  std::optional<double> threshold;
  std::optional<std::size_t> top;
  bool inclusive = false;
  Tree tree = Tree::kNone;
  bool show_percentages = true;
  bool full_names = false;
  bool fold_inlined = false;
  bool unfold_loader = false;
  bool separate_threads = false;
  std::vector<std::string> threads;

  bool annotate_hot_files = false;
  std::vector<std::string> annotated_files;
  std::vector<std::string> include_folders;
  std::size_t context = 8;
  bool disassemble_hot_functions = false;
  std::vector<std::string> disassembled_functions;

  bool diff = false;
  std::optional<double> fail_above;

  std::string html_path;
  bool html_source = true;
  std::string json_path;
  std::string sarif_path;
  std::string dot_path;
  std::string folded_path;
  std::string callgrind_path;

  std::string file_substitution;  // s/OLD/NEW/
  std::string function_substitution;
  std::string cachegrind_path = "-";

  std::size_t graph_width = 72;
  std::size_t graph_height = 20;

  const char* how_to_list_more() const {
    return top ? "--threshold=100 without --top lists all" : "--threshold=100 lists all";
  }
};

}  // namespace mylna::viewer
