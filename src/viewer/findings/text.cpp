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
  const std::string name = frame.function.empty() ? fmt::format("0x{:X}", frame.pc) : frame.function;
  if (!frame.file.empty()) return fmt::format("{} ({}:{})", name, profile::base_name(frame.file), frame.line);
  return frame.object.empty() ? name : fmt::format("{} (in {})", name, frame.object);
}

void add_stack(std::string& text, const std::vector<Address>& locks, const Frames& stack) {
  if (!locks.empty()) add_line(text, " " + locks_held(locks));
  for (const Frame& frame : stack)
    add_line(text, fmt::format("   {} {}", &frame == stack.data() ? "at" : "by", frame_text(frame)));
}

void add_finding(std::string& text, const MergedReport& report, const MergedFinding& finding) {
  add_line(text, finding.headline());
  add_stack(text, finding.locks, finding.stack);
  for (const Note& note : finding.notes) {
    if (!note.text.empty()) add_line(text, " " + note.text);
    add_stack(text, note.role == Role::kOtherThread ? note.locks : std::vector<Address>(), note.stack);
  }
  const std::size_t processes = finding.processes.size();
  add_line(text, fmt::format(" Seen {}in {}:", finding.leak ? "" : counted(finding.count, "time") + " ",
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
  for (const MergedFinding& finding : report.findings) {
    add_finding(text, report, finding);
    if (finding.leak) ++leaks;
  }
  for (const std::string& warning : report.warnings) add_line(text, "Warning: " + warning);
  add_line(text, fmt::format("{} and {} in {}", counted(report.findings.size() - leaks, "distinct error"),
                             counted(leaks, "distinct leak"), counted(report.processes.size(), "process")));
  return text;
}

}  // namespace mylna::findings
