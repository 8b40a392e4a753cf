#include "viewer/run.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "profile/files.h"
#include "viewer/compat/compat.h"
#include "viewer/export/exports.h"
#include "viewer/findings/merged_report.h"
#include "viewer/flags.h"
#include "viewer/heap_figures.h"
#include "viewer/html/page.h"
#include "viewer/text/reports.h"
#include "viewer/text/wording.h"
#include "viewer/working_notice.h"

namespace mylna::viewer {
namespace {

constexpr int kGateExitStatus = 2;

void print_report(std::string_view text) {
  end_working_notice();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

void deliver(const Settings& settings, const std::string& path, std::string_view text) {
  if (path == "-") return print_report(text);
  for (const std::string& input : settings.files) {
    std::error_code absent;
    if (std::filesystem::equivalent(input, path, absent))
      throw Error(path + " is an input, and will not be overwritten");
  }
  if (path.starts_with("/dev/")) end_working_notice();
  profile::write_file(path, text);
}

// `--html profile.*` takes the first profile for the name of the page.
void refuse_to_replace_results(const std::string& path, std::string_view example) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return;
  std::string start(4096, '\0');
  start.resize(std::ifstream(path).read(start.data(), std::ssize(start)).gcount());
  const bool is_gzipped = start.starts_with("\x1f\x8b");
  if (is_gzipped || profile::detect_kind(start) != profile::FileKind::kUnknown ||
      start.find("<valgrindoutput>") != std::string::npos ||
      start.find("\"mylna-errors\"") != std::string::npos) {
    throw Error(
        fmt::format("{} holds the results of a run, and will not be overwritten; name the output, as in {}",
                    path, example));
  }
}

bool exports_call_graph(const Settings& settings) {
  return !settings.dot_path.empty() || !settings.folded_path.empty() || !settings.callgrind_path.empty();
}

void run_diff(const Settings& settings) {
  if (exports_call_graph(settings))
    throw Error("--diff can be exported with --json, but not as a call graph");
  if (settings.tree != Tree::kNone || settings.separate_threads || settings.annotate_hot_files ||
      !settings.annotated_files.empty() || settings.disassemble_hot_functions ||
      !settings.disassembled_functions.empty()) {
    throw Error(
        "--diff compares functions, and takes none of --tree, --separate-threads, --auto, --annotate and "
        "--disassemble");
  }
  const std::span<const std::string> files = settings.files;
  const Inputs before = read_inputs(files.first(1)), after = read_inputs(files.last(1));
  for (const Inputs* side : {&before, &after}) check_event_names(*side, settings);
  const Comparison comparison = compare(before, after, settings);
  if (settings.json_path.empty()) {
    print_report(diff_report(comparison, settings));
  } else {
    deliver(settings, settings.json_path, json_export(comparison));
  }
  const std::string failure = settings.fail_above ? gate_failure(comparison, *settings.fail_above) : "";
  if (!failure.empty()) throw Error(failure, kGateExitStatus);
}

void run_exports(const Inputs& inputs, const Settings& settings) {
  if (!inputs.reports.empty())
    throw Error("reports of errors can be merged as text, or with --html or --sarif only");
  if (!settings.json_path.empty()) deliver(settings, settings.json_path, json_export(inputs, settings));
  if (!exports_call_graph(settings)) return;
  if (inputs.counts.has_value() == inputs.samples.has_value() || !inputs.heaps.empty() ||
      !inputs.dhats.empty()) {
    throw Error("--dot, --folded and --callgrind take either Callgrind files or samples");
  }
  const Analysis analysis(inputs.counts ? *inputs.counts : *inputs.samples, settings);
  if (!settings.dot_path.empty()) deliver(settings, settings.dot_path, dot_export(analysis));
  if (!settings.folded_path.empty()) deliver(settings, settings.folded_path, folded_export(analysis));
  if (!settings.callgrind_path.empty())
    deliver(settings, settings.callgrind_path, callgrind_export(analysis));
}

std::string text_report(const Inputs& inputs, const Settings& settings) {
  std::string text;
  if (inputs.counts && inputs.samples) {
    text = time_and_counts_report(*inputs.samples, *inputs.counts, settings);
  } else if (inputs.counts || inputs.samples) {
    text = profile_report(inputs.counts ? *inputs.counts : *inputs.samples, settings);
  }
  const auto add = [&](const std::string& path, const std::string& report) {
    if (settings.files.size() > 1)
      text += fmt::format("{}==== {}\n", text.empty() ? "" : "\n", printable(path));
    text += report;
  };
  for (const NamedHeap& heap : inputs.heaps) add(heap.path, heap_report(heap, settings));
  for (const NamedDhat& dhat : inputs.dhats) add(dhat.path, dhat_report(dhat.profile, settings));
  if (!inputs.reports.empty())
    text += (text.empty() ? "" : "\n") + findings::report_text(findings::merge_reports(inputs.reports));
  return text;
}

struct WorkingNotice {
  WorkingNotice() { start_working_notice(); }
  ~WorkingNotice() { end_working_notice(); }
};

}  // namespace

void run(const Settings& settings) {
  const WorkingNotice notice;
  if (settings.document != options::Document::kNone) return print_report(information(settings));
  switch (settings.personality) {
    case Personality::kCallgrindAnnotate: return print_report(callgrind_annotate_report(settings));
    case Personality::kMsPrint: return print_report(ms_print_report(settings));
    case Personality::kCgAnnotate: return print_report(cg_annotate_report(settings));
    case Personality::kCgDiff: return print_report(cg_diff_text(settings));
    case Personality::kCgMerge:
      // Scripts keep a running sum with `cg_merge -o sum sum next`.
      if (settings.cachegrind_path == "-") return print_report(cg_merge_text(settings));
      return profile::write_file(settings.cachegrind_path, cg_merge_text(settings));
    case Personality::kReport: break;
  }
  if (!settings.sarif_path.empty()) {
    if (settings.diff) throw Error("--diff cannot be written as SARIF");
    refuse_to_replace_results(settings.sarif_path, "--sarif=report.sarif");
    deliver(settings, settings.sarif_path, sarif_export(read_inputs(settings.files)));
    if (settings.html_path.empty() && settings.json_path.empty() && !exports_call_graph(settings)) return;
  }
  if (!settings.html_path.empty()) {
    refuse_to_replace_results(settings.html_path, "--html=report.html");
    deliver(settings, settings.html_path, html::make_page(settings));
    if (!settings.fail_above && settings.json_path.empty() && !exports_call_graph(settings)) return;
  }
  if (settings.diff) return run_diff(settings);

  const Inputs inputs = read_inputs(settings.files);
  check_event_names(inputs, settings);
  if (!settings.json_path.empty() || exports_call_graph(settings)) return run_exports(inputs, settings);
  print_report(text_report(inputs, settings));
}

}  // namespace mylna::viewer
