#include <algorithm>

#include "base/text.h"
#include "viewer/flags.h"

namespace mylna::viewer {
namespace {

using Row = options::RowOf<Settings>;
using S = Settings&;
using V = const options::Value&;

std::string output_path(V value) { return value.left_out ? "-" : value.string(); }

double percentage(options::Value value, double highest) {
  if (value.text.ends_with('%')) value.text.remove_suffix(1);
  return value.real(highest);
}

void set_show(S s, V v) { s.show = options::Value{v.string()}.list(); }

void set_sort(S s, V v) {
  s.sort.clear();
  for (const std::string_view key : split(v.text, ',')) {
    const std::size_t colon = std::min(key.find(':'), key.size());
    s.sort.push_back({options::Value{key.substr(0, colon)}.string()});
    if (colon < key.size()) s.sort.back().threshold = percentage({key.substr(colon + 1)}, 100);
  }
}

void set_disassembly(S s, V v) {
  if (v.left_out) {
    s.disassemble_hot_functions = true;
  } else {
    s.disassembled_functions.push_back(v.string());
  }
}

constexpr Row kHelp = options::kDocumentRows<Settings>[0];
constexpr Row kVersion = options::kDocumentRows<Settings>[1];
constexpr Row kShow = {"--show=<A,B,C>", "all", "the events to show", set_show};
constexpr Row kSort = {"--sort=<A,B,C>", "", "the events to sort by; A:90 gives one a threshold of its own",
                       set_sort};
constexpr Row kThreshold = {"--threshold=<percent>", "99", "list functions until they add up to this share",
                            [](S s, V v) { s.threshold = percentage(v, 100); }};
constexpr Row kPercentages = {"--show-percs[=no|yes]", "yes", "show percentages beside the counts",
                              [](S s, V v) { s.show_percentages = v.yes(); }};
constexpr Row kInclusive = {"--inclusive[=no|yes]", "no", "count a function's callees with it",
                            [](S s, V v) { s.inclusive = v.yes(); }};
constexpr Row kTree = {"--tree=none|caller|calling|both", "none",
                       "list each function's callers, callees or both",
                       [](S s, V v) { s.tree = v.choice<Tree>(); }};
constexpr Row kAuto = {"--auto[=no|yes]", "", "annotate the source files of the listed functions",
                       [](S s, V v) { s.annotate_hot_files = v.yes(); }};
constexpr Row kContext = {"--context=<lines>", "8", "lines to show around each that has a cost",
                          [](S s, V v) { s.context = v.number(0, INT32_MAX); }};
constexpr Row kInclude = {"-I, --include=<folder>", "", "look for source files and programs here too",
                          [](S s, V v) { s.include_folders.push_back(v.string()); }};
constexpr Row kWidth = {"--x=<columns>", "72", "the width of the graph of the heap, 4 to 1000",
                        [](S s, V v) { s.graph_width = v.number(4, 1000); }};
constexpr Row kHeight = {"--y=<rows>", "20", "the height of the graph of the heap, 4 to 1000",
                         [](S s, V v) { s.graph_height = v.number(4, 1000); }};

constexpr Row kListFlags[] = {
    kShow,
    kSort,
    kThreshold,
    {"--top=<rows>", "50, or no limit with --threshold", "the most rows in a table",
     [](S s, V v) { s.top = v.number(1); }},
    kInclusive,
    kTree,
    kPercentages,
    {"--fold-inlined[=no|yes]", "no", "count inlined code in the function that holds it",
     [](S s, V v) { s.fold_inlined = v.yes(); }},
    {"--unfold-loader[=no|yes]", "no", "list the dynamic loader's functions one by one",
     [](S s, V v) { s.unfold_loader = v.yes(); }},
    {"--full-names[=no|yes]", "no", "do not shorten long names and paths",
     [](S s, V v) { s.full_names = v.yes(); }},
    {"--separate-threads[=no|yes]", "no", "report each thread or process by itself",
     [](S s, V v) { s.separate_threads = v.yes(); }},
    {"--thread=<id or name>", "", "count only this thread; may be repeated",
     [](S s, V v) { s.threads.push_back(v.string()); }},
    kWidth,
    kHeight,
};

constexpr Row kSourceFlags[] = {
    kAuto,
    {"--annotate=<file>", "", "annotate this source file; may be repeated",
     [](S s, V v) { s.annotated_files.push_back(v.string()); }},
    {"--disassemble[=<function>]", "",
     "annotate the instructions of the hottest functions, or of this one (* and ? are wildcards)",
     set_disassembly},
    kContext,
    kInclude,
};

constexpr Row kDiffFlags[] = {
    {"--diff", "", "show what changed between two files, OLD and NEW", [](S s, V) { s.diff = true; }},
    {"--fail-above=<percent>", "",
     "with --diff, exit with 2 if the total grew by more than this, or a run was empty or crashed",
     [](S s, V v) { s.fail_above = percentage(v, 1e9); }},
};

constexpr Row kExportFlags[] = {
    {"--html=<file>", "", "write one self-contained page with every view; two profiles give a difference",
     [](S s, V v) { s.html_path = v.string(); }},
    {"--html-source[=no|yes]", "yes", "put source text in the page",
     [](S s, V v) { s.html_source = v.yes(); }},
    {"--json[=<file>]", "", "write the report as JSON", [](S s, V v) { s.json_path = output_path(v); }},
    {"--sarif[=<file>]", "", "write the merged errors as SARIF 2.1.0, with paths from the present folder",
     [](S s, V v) { s.sarif_path = output_path(v); }},
    {"--dot[=<file>]", "", "write the call graph for Graphviz",
     [](S s, V v) { s.dot_path = output_path(v); }},
    {"--folded[=<file>]", "", "write samples as folded stacks, for flame graphs",
     [](S s, V v) { s.folded_path = output_path(v); }},
    {"--callgrind[=<file>]", "", "write the merged profile in Callgrind's format",
     [](S s, V v) { s.callgrind_path = output_path(v); }},
};

constexpr Row kAnnotateFlags[] = {kHelp, kVersion, kShow,      kThreshold, kSort,   kPercentages,
                                  kAuto, kContext, kInclusive, kTree,      kInclude};

constexpr Row kMsPrintFlags[] = {
    kHelp,
    kVersion,
    {"--threshold=<percent>", "1", "leave out the branches of a tree that hold less than this",
     kThreshold.apply},
    kWidth,
    kHeight,
};

constexpr Row kModFilename = {"--mod-filename=<s/OLD/NEW/>", "", "change file names by a regular expression",
                              [](S s, V v) { s.file_substitution = v.string(); }};
constexpr Row kModFuncname = {"--mod-funcname=<s/OLD/NEW/>", "", "the same for function names",
                              [](S s, V v) { s.function_substitution = v.string(); }};

constexpr Row kCgAnnotateFlags[] = {
    kHelp,
    kVersion,
    kDiffFlags[0],
    kModFilename,
    kModFuncname,
    kShow,
    {"--sort=<A,B,C>", "all", "the events to sort by", set_sort},
    {"--threshold=<percent>", "0.1", "leave out files and functions below this share, 0 to 20",
     [](S s, V v) { s.threshold = percentage(v, 20); }},
    kPercentages,
    {"--no-show-percs", "", "show no percentages", [](S s, V) { s.show_percentages = false; }},
    {"--annotate", "", "annotate the source files of the listed functions; the default", kAuto.apply},
    {"--no-annotate", "", "annotate no file", [](S s, V) { s.annotate_hot_files = false; }},
    kAuto,
    kContext,
    kInclude,
};
constexpr Row kCgDiffFlags[] = {kHelp, kVersion, kModFilename, kModFuncname};
constexpr Row kCgMergeFlags[] = {
    kHelp,
    kVersion,
    {"-o, --output=<file>", "", "write the sum here, and not to standard output",
     [](S s, V v) { s.cachegrind_path = v.string(); }},
};

}  // namespace

std::vector<options::FlagGroup> flags_of(Personality personality, Settings* settings) {
  const auto group = [settings](std::string_view title, std::span<const Row> rows) {
    return options::group_of(title, rows, settings);
  };
  switch (personality) {
    case Personality::kCallgrindAnnotate: return {group("Options", kAnnotateFlags)};
    case Personality::kMsPrint: return {group("Options", kMsPrintFlags)};
    case Personality::kCgAnnotate: return {group("Options", kCgAnnotateFlags)};
    case Personality::kCgDiff: return {group("Options", kCgDiffFlags)};
    case Personality::kCgMerge: return {group("Options", kCgMergeFlags)};
    case Personality::kReport: break;
  }
  return {group("What to list", kListFlags), group("Source and instructions", kSourceFlags),
          group("Comparing", kDiffFlags),
          group("Export, to standard output unless a file is given", kExportFlags),
          group("About", options::kDocumentRows<Settings>)};
}

}  // namespace mylna::viewer
