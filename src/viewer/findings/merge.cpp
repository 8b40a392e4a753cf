#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <unordered_map>

#include "base/text.h"
#include "profile/names.h"
#include "viewer/findings/merged_report.h"
#include "viewer/text/wording.h"

namespace mylna::findings {
namespace {

// Memcheck, too, holds two errors to be the same if this many calls agree.
constexpr std::size_t kComparedCalls = 4;

std::string frame_identity(const Frame& frame) {
  if (frame.line != 0)
    return fmt::format("{} {}:{}\n", frame.function, profile::base_name(frame.file), frame.line);
  // An object may load anywhere, but always at the start of a page.
  return fmt::format("{} {} {}\n", frame.function,
                     frame.function.empty() ? profile::base_name(frame.object) : "", frame.address % 4096);
}

// The varying parts of a headline are addresses and, between brackets, arguments.
std::string headline_identity(const Finding& finding) {
  if (finding.is_leak()) return {};
  if (finding.kind == "Overlap") return finding.what.substr(0, finding.what.find('('));
  if (finding.kind == "FishyValue") return finding.what.substr(0, finding.what.find(':'));
  std::string text = finding.what;
  for (std::size_t at = 0; (at = text.find("0x", at)) != std::string::npos;) {
    text.erase(at, text.find_first_not_of("0123456789abcdefABCDEF", at + 2) - at);
  }
  return text;
}

std::string identity(const Finding& finding) {
  std::string key = fmt::format("{}\n{}\n", finding.kind, headline_identity(finding));
  const std::vector<Frame>& frames = finding.stack();
  const std::size_t own = own_frame(frames);
  std::size_t calls = 0;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    if (i == 0 || frames[i].address != frames[i - 1].address) ++calls;
    if (!finding.is_leak() && calls > kComparedCalls && i > own) break;
    key += frame_identity(frames[i]);
  }
  if (const Frame* origin = origin_of(finding)) key += frame_identity(*origin);
  return key;
}

// A process that searches for leaks several times reports a leak each time; the last figure holds.
void drop_repeated_leaks(std::vector<Finding>& findings) {
  std::set<std::string> seen;
  std::vector<Finding> kept;
  for (auto finding = findings.rbegin(); finding != findings.rend(); ++finding) {
    std::string key = finding->kind;
    for (const Frame& frame : finding->stack())
      key += fmt::format(" {}{}", frame.address, frame_identity(frame));
    if (!finding->is_leak() || seen.insert(key).second) kept.push_back(std::move(*finding));
  }
  findings.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

// Without the number of the loss record, which means nothing outside its process.
std::string leak_headline(const Finding& leak) {
  const char* state = leak.kind == "Leak_DefinitelyLost"   ? "definitely lost"
                      : leak.kind == "Leak_IndirectlyLost" ? "indirectly lost"
                      : leak.kind == "Leak_PossiblyLost"   ? "possibly lost"
                                                           : "still reachable";
  return fmt::format("{} bytes in {} blocks are {}", with_commas(leak.leaked_bytes),
                     with_commas(leak.leaked_blocks), state);
}

void absorb(Finding& known, const Finding& again, std::size_t process) {
  known.count += again.count;
  known.leaked_bytes += again.leaked_bytes;
  known.leaked_blocks += again.leaked_blocks;
  if (known.is_leak()) known.what = leak_headline(known);
  if (known.suppression.empty()) known.suppression = again.suppression;
  if (known.processes.back() != process) known.processes.push_back(process);
}

}  // namespace

MergedReport merge_reports(std::vector<ProcessReport> reports) {
  MergedReport merged;
  std::unordered_map<std::string, std::size_t> positions;
  for (ProcessReport& report : reports) {
    const std::size_t process = merged.processes.size();
    merged.processes.push_back(fmt::format("{} (pid {}, {})", report.command, report.pid, report.file));
    if (!report.complete) {
      merged.warnings.push_back(
          fmt::format("{}: the report of process {} breaks off, so later errors and leaks are missing",
                      report.file, report.pid));
    }
    drop_repeated_leaks(report.findings);
    for (Finding& finding : report.findings) {
      const auto [position, is_new] = positions.emplace(identity(finding), merged.findings.size());
      if (!is_new) {
        absorb(merged.findings[position->second], finding, process);
        continue;
      }
      if (finding.is_leak()) finding.what = finding.what.substr(0, finding.what.find(" in loss record"));
      finding.processes = {process};
      merged.findings.push_back(std::move(finding));
    }
  }
  std::stable_sort(merged.findings.begin(), merged.findings.end(), [](const Finding& a, const Finding& b) {
    return a.is_leak() != b.is_leak() ? b.is_leak() : a.leaked_bytes > b.leaked_bytes;
  });
  return merged;
}

}  // namespace mylna::findings
