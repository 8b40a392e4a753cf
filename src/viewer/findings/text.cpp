#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "profile/names.h"
#include "viewer/findings/merged_report.h"

namespace mylna::findings {
namespace {

constexpr std::size_t kMostNamedProcesses = 3;

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

// Names from the program must not steer the terminal or forge lines.
void add_line(std::string& text, std::string_view line) { text += printable(line) + '\n'; }

std::string frame_text(const Frame& frame) {
  const std::string name = frame.function.empty() ? fmt::format("0x{:X}", frame.address) : frame.function;
  if (!frame.file.empty()) return fmt::format("{} ({}:{})", name, profile::base_name(frame.file), frame.line);
  return frame.object.empty() ? name : fmt::format("{} (in {})", name, frame.object);
}

void add_finding(std::string& text, const MergedReport& report, const Finding& finding) {
  add_line(text, finding.what);
  for (const Section& section : finding.sections) {
    if (!section.title.empty()) add_line(text, " " + section.title);
    for (const Frame& frame : section.frames) {
      add_line(text,
               fmt::format("   {} {}", &frame == section.frames.data() ? "at" : "by", frame_text(frame)));
    }
  }
  const std::size_t processes = finding.processes.size();
  add_line(text, fmt::format(" Seen {}in {}:", finding.is_leak() ? "" : counted(finding.count, "time") + " ",
                             counted(processes, "process")));
  for (std::size_t i = 0; i < std::min(processes, kMostNamedProcesses); ++i) {
    add_line(text, "   " + report.processes[finding.processes[i]]);
  }
  if (processes > kMostNamedProcesses)
    add_line(text, fmt::format("   and {} more", processes - kMostNamedProcesses));
  text += '\n';
}

}  // namespace

std::string report_text(const MergedReport& report) {
  std::string text;
  std::size_t leaks = 0;
  for (const Finding& finding : report.findings) {
    add_finding(text, report, finding);
    if (finding.is_leak()) ++leaks;
  }
  for (const std::string& warning : report.warnings) add_line(text, "Warning: " + warning);
  add_line(text, fmt::format("{} and {} in {}", counted(report.findings.size() - leaks, "distinct error"),
                             counted(leaks, "distinct leak"), counted(report.processes.size(), "process")));
  return text;
}

}  // namespace mylna::findings
