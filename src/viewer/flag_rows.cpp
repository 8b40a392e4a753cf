#include <algorithm>

#include "base/text.h"
#include "viewer/flags.h"

namespace mylna::viewer {
namespace {

using S = Settings&;
using V = const options::Value&;

bool is_on(V value) { return value.text.empty() || value.yes(); }
std::string output_path(V value) { return value.text.empty() ? "-" : value.string(); }

double percentage(options::Value value, double highest) {
  if (value.text.ends_with('%')) value.text.remove_suffix(1);
  return value.real(highest);
}

void set_sort(S s, V v) {
  s.sort.clear();
  for (const std::string_view key : split(v.text, ',')) {
    const std::size_t colon = std::min(key.find(':'), key.size());
    s.sort.push_back({options::Value{key.substr(0, colon)}.string()});
    if (colon < key.size()) s.sort.back().threshold = percentage({key.substr(colon + 1)}, 100);
  }
}

void set_disassembly(S s, V v) {
  if (v.text.empty()) {
    s.disassemble_hot_functions = true;
  } else {
    s.disassembled_functions.push_back(v.string());
  }
}

constexpr Flag kHelp = {"--help", "show this text", [](S s, V) { s.action = Action::kHelp; }, 'h'};
constexpr Flag kVersion = {"--version", "show the version", [](S s, V) { s.action = Action::kVersion; }};
constexpr Flag kShow = {"--show=<A,B,C>", "the events to show [all]", [](S s, V v) { s.show = v.list(); }};
constexpr Flag kSort = {"--sort=<A,B,C>", "the events to sort by; A:90 gives one a threshold of its own",
                        set_sort};
constexpr Flag kThreshold = {"--threshold=<percent>", "list functions until they add up to this share [99]",
                             [](S s, V v) { s.threshold = percentage(v, 100); }};
constexpr Flag kPercentages = {"--show-percs[=no|yes]", "show percentages beside the counts [yes]",
                               [](S s, V v) { s.show_percentages = is_on(v); }};
constexpr Flag kInclusive = {"--inclusive[=no|yes]", "count a function's callees with it [no]",
                             [](S s, V v) { s.inclusive = is_on(v); }};
constexpr Flag kTree = {"--tree=none|caller|calling|both",
                        "list each function's callers, callees or both [none]",
                        [](S s, V v) { s.tree = v.choice<Tree>(); }};
constexpr Flag kAuto = {"--auto[=no|yes]", "annotate the source files of the listed functions",
                        [](S s, V v) { s.annotate_hot_files = is_on(v); }};
constexpr Flag kContext = {"--context=<lines>", "lines to show around each that has a cost [8]",
                           [](S s, V v) { s.context = v.number(0, INT32_MAX); }};
constexpr Flag kInclude = {"--include=<folder>", "look for source files and programs here too",
                           [](S s, V v) { s.include_folders.push_back(v.string()); }, 'I'};
constexpr Flag kWidth = {"--x=<columns>", "the width of the graph of the heap, 4 to 1000 [72]",
                         [](S s, V v) { s.graph_width = v.number(4, 1000); }};
constexpr Flag kHeight = {"--y=<rows>", "the height of the graph of the heap, 4 to 1000 [20]",
                          [](S s, V v) { s.graph_height = v.number(4, 1000); }};

constexpr Flag kListFlags[] = {
    kShow,
    kSort,
    kThreshold,
    {"--top=<rows>", "the most rows in a table [50, or no limit with --threshold]",
     [](S s, V v) { s.top = v.number(1); }},
    kInclusive,
    kTree,
    kPercentages,
    {"--fold-inlined[=no|yes]", "count inlined code in the function that holds it [no]",
     [](S s, V v) { s.fold_inlined = is_on(v); }},
    {"--unfold-loader[=no|yes]", "list the dynamic loader's functions one by one [no]",
     [](S s, V v) { s.unfold_loader = is_on(v); }},
    {"--full-names[=no|yes]", "do not shorten long names and paths [no]",
     [](S s, V v) { s.full_names = is_on(v); }},
    {"--separate-threads[=no|yes]", "report each thread or process by itself [no]",
     [](S s, V v) { s.separate_threads = is_on(v); }},
    {"--thread=<id or name>", "count only this thread; may be repeated",
     [](S s, V v) { s.threads.push_back(v.string()); }},
    kWidth,
    kHeight,
};

constexpr Flag kSourceFlags[] = {
    kAuto,
    {"--annotate=<file>", "annotate this source file; may be repeated",
     [](S s, V v) { s.annotated_files.push_back(v.string()); }},
    {"--disassemble[=<function>]",
     "annotate the instructions of the hottest functions, or of this one (* and ? are wildcards)",
     set_disassembly},
    kContext,
    kInclude,
};

constexpr Flag kDiffFlags[] = {
    {"--diff", "show what changed between two files, OLD and NEW", [](S s, V) { s.diff = true; }},
    {"--fail-above=<percent>",
     "with --diff, exit with 2 if the total grew by more than this, or a run was empty or crashed",
     [](S s, V v) { s.fail_above = percentage(v, 1e9); }},
};

constexpr Flag kExportFlags[] = {
    {"--html=<file>", "write one self-contained page with every view; two profiles give a difference",
     [](S s, V v) { s.html_path = v.string(); }},
    {"--html-source[=no|yes]", "put source text in the page [yes]",
     [](S s, V v) { s.html_source = is_on(v); }},
    {"--json[=<file>]", "write the report as JSON", [](S s, V v) { s.json_path = output_path(v); }},
    {"--dot[=<file>]", "write the call graph for Graphviz", [](S s, V v) { s.dot_path = output_path(v); }},
    {"--folded[=<file>]", "write samples as folded stacks, for flame graphs",
     [](S s, V v) { s.folded_path = output_path(v); }},
    {"--callgrind[=<file>]", "write the merged profile in Callgrind's format",
     [](S s, V v) { s.callgrind_path = output_path(v); }},
};

constexpr Flag kAboutFlags[] = {
    kHelp,
    kVersion,
    {"--man-page", "print the manual page, in roff", [](S s, V) { s.action = Action::kManPage; }},
    {"--bash-completion", "print a script that completes these flags",
     [](S s, V) { s.action = Action::kCompletion; }},
};

constexpr Flag kAnnotateFlags[] = {kHelp, kVersion, kShow,      kThreshold, kSort,   kPercentages,
                                   kAuto, kContext, kInclusive, kTree,      kInclude};

constexpr Flag kMsPrintFlags[] = {
    kHelp,
    kVersion,
    {"--threshold=<percent>", "leave out the branches of a tree that hold less than this [1]",
     kThreshold.apply},
    kWidth,
    kHeight,
};

constexpr Flag kModFilename = {"--mod-filename=<s/OLD/NEW/>", "change file names by a regular expression",
                               [](S s, V v) { s.file_substitution = v.string(); }};
constexpr Flag kModFuncname = {"--mod-funcname=<s/OLD/NEW/>", "the same for function names",
                               [](S s, V v) { s.function_substitution = v.string(); }};

constexpr Flag kCgAnnotateFlags[] = {
    kHelp,
    kVersion,
    kDiffFlags[0],
    kModFilename,
    kModFuncname,
    kShow,
    {"--sort=<A,B,C>", "the events to sort by [all]", set_sort},
    {"--threshold=<percent>", "leave out files and functions below this share, 0 to 20 [0.1]",
     [](S s, V v) { s.threshold = percentage(v, 20); }},
    kPercentages,
    {"--no-show-percs", "show no percentages", [](S s, V) { s.show_percentages = false; }},
    {"--annotate", "annotate the source files of the listed functions; the default", kAuto.apply},
    {"--no-annotate", "annotate no file", [](S s, V) { s.annotate_hot_files = false; }},
    kAuto,
    kContext,
    kInclude,
};
constexpr Flag kCgDiffFlags[] = {kHelp, kVersion, kModFilename, kModFuncname};
constexpr Flag kCgMergeFlags[] = {
    kHelp,
    kVersion,
    {"--output=<file>", "write the sum here, and not to standard output",
     [](S s, V v) { s.cachegrind_path = v.string(); }, 'o'},
};

constexpr FlagSection kReportSections[] = {
    {"What to list", kListFlags}, {"Source and instructions", kSourceFlags},
    {"Comparing", kDiffFlags},    {"Export, to standard output unless a file is given", kExportFlags},
    {"About", kAboutFlags},
};
constexpr FlagSection kAnnotateSections[] = {{"Options", kAnnotateFlags}};
constexpr FlagSection kMsPrintSections[] = {{"Options", kMsPrintFlags}};
constexpr FlagSection kCgAnnotateSections[] = {{"Options", kCgAnnotateFlags}};
constexpr FlagSection kCgDiffSections[] = {{"Options", kCgDiffFlags}};
constexpr FlagSection kCgMergeSections[] = {{"Options", kCgMergeFlags}};

}  // namespace

std::span<const FlagSection> flag_sections(Personality personality) {
  switch (personality) {
    case Personality::kCallgrindAnnotate: return kAnnotateSections;
    case Personality::kMsPrint: return kMsPrintSections;
    case Personality::kCgAnnotate: return kCgAnnotateSections;
    case Personality::kCgDiff: return kCgDiffSections;
    case Personality::kCgMerge: return kCgMergeSections;
    case Personality::kReport: break;
  }
  return kReportSections;
}

}  // namespace mylna::viewer
