#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/text.h"
#include "findings/symbol_aliases.h"
#include "findings/symbol_patterns.h"
#include "profile/names.h"
#include "viewer/findings/merged_report.h"

namespace mylna::findings {
namespace {

// Memcheck, too, holds two errors to be the same if this many calls agree.
constexpr unsigned kComparedCalls = 4;

std::string frame_identity(const Frame& frame) {
  // An object may load anywhere, but always at the start of a page.
  const Address offset = frame.pc % 4096;
  if (frame.function.empty()) return fmt::format("{} {}\n", profile::base_name(frame.object), offset);
  // The checkers have their own code for the first, and place a system call's error differently in the
  // second.
  if (frame.intercept || is_in_c_library(frame)) return common_name(frame) + '\n';
  if (frame.line == 0) return fmt::format("{} {}\n", common_name(frame), offset);
  return fmt::format("{} {}:{}\n", common_name(frame), profile::base_name(frame.file), frame.line);
}

bool is_outermost(const Frame& frame) {
  return !frame.inlined &&
         (frame.linkage_name == "main" || frame.linkage_name == "start_thread" || frame.below_main);
}

std::string without_addresses(std::string text) {
  for (std::size_t at = 0; (at = text.find("0x", at)) != std::string::npos;) {
    text.erase(at, text.find_first_not_of("0123456789abcdefABCDEF", at + 2) - at);
  }
  return text;
}

// One report of a finding, and what is compared of it.
struct Sighting {
  MergedFinding finding;
  std::string key;
  std::vector<std::size_t> frame_ends;  // in `key`

  Sighting(Finding given, std::size_t process) : finding{std::move(given), {process}} {
    Frames& stack = finding.stack;
    for (; stack.size() > 1 && stack[0].intercept && stack[1].intercept; finding.below_helpers = true)
      stack.erase(stack.begin());
    finding.variants = {finding.facts};
    const Facts& facts = finding.facts;
    key = fmt::format("{}\n{}\n{}\n{}\n", finding.kind_name(),
                      !stack.empty() && stack[0].intercept ? 0 : facts.size, facts.parameter, facts.fault);
    if (stack.empty() || finding.kind == Kind::kOther) key += without_addresses(finding.headline()) + '\n';
    const Frame* const origin = finding.origin();
    if (origin != nullptr && (stack.empty() || origin != &stack[first_user_index(stack)]))
      key += frame_identity(*origin);
    key += '\n';
    add_frames();
  }

  // A key ends in a mark unless --num-callers cut the stack before all that is compared.
  void add_frames() {
    const Frames& stack = finding.stack;
    bool has_user = false;
    for (const Frame& frame : stack) {
      key += frame_identity(frame);
      frame_ends.push_back(key.size());
      has_user |= frame.user;
      const bool has_calls = !frame.inlined && frame.depth - stack[0].depth + 1 >= kComparedCalls;
      if (!is_outermost(frame) && (finding.leak || !has_user || !has_calls)) continue;
      key += '.';
      break;
    }
    finding.compared_frames = frame_ends.size();
  }
};

// A process that searches for leaks several times reports a leak each time; the last figure holds.
void drop_repeated_leaks(std::vector<Finding>& findings) {
  std::set<std::string> seen;
  std::vector<Finding> kept;
  for (auto finding = findings.rbegin(); finding != findings.rend(); ++finding) {
    std::string key(finding->kind_name());
    for (const Frame& frame : finding->stack) key += fmt::format(" {}{}", frame.pc, frame_identity(frame));
    if (!finding->leak || seen.insert(key).second) kept.push_back(std::move(*finding));
  }
  findings.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

// For each sighting, the one that stands for its group. A stack that was cut takes in those that go on from
// it, as they would have been one at that depth.
std::vector<std::size_t> find_groups(const std::vector<Sighting>& sightings) {
  std::unordered_map<std::string_view, std::size_t> by_key;
  for (std::size_t i = 0; i < sightings.size(); ++i) by_key.emplace(sightings[i].key, i);
  std::vector<std::size_t> groups;
  for (const Sighting& sighting : sightings) {
    const std::string_view key = sighting.key;
    const auto cut = std::ranges::find_if(
        sighting.frame_ends, [&](std::size_t end) { return by_key.contains(key.substr(0, end)); });
    groups.push_back(by_key.at(cut == sighting.frame_ends.end() ? key : key.substr(0, *cut)));
  }
  return groups;
}

// Leaves `known` with a symbol that stands for both. Instances of a template share their lines.
void unite_frame(Frame& known, const Frame& again) {
  if (known.intercept || is_in_c_library(known) || known.linkage_name == again.linkage_name) return;
  if (known.inlined != again.inlined) {
    known.linkage_name.clear();
  } else if (!known.inlined && known.function != again.function) {
    const std::string pattern = symbol_pattern(known.function);
    known.linkage_name = pattern == symbol_pattern(again.function) ? pattern : "";
  } else if (!known.inlined && known.linkage_name == symbol_pattern(known.function)) {
    known.linkage_name = again.linkage_name;
  }
}

void absorb(MergedFinding& known, const MergedFinding& again) {
  known.count += again.count;
  known.compared_frames = std::min(known.compared_frames, again.compared_frames);
  known.below_helpers |= again.below_helpers;
  if (known.processes.back() != again.processes[0]) known.processes.push_back(again.processes[0]);
  if (std::ranges::find(known.variants, again.facts.size, &Facts::size) == known.variants.end())
    known.variants.push_back(again.facts);
  std::size_t shared = 0;
  for (; shared < std::min(known.stack.size(), again.stack.size()); ++shared) {
    if (frame_identity(known.stack[shared]) != frame_identity(again.stack[shared])) break;
    unite_frame(known.stack[shared], again.stack[shared]);
  }
  known.stack.resize(shared);
  if (!known.leak) return;
  known.leak->bytes += again.leak->bytes;
  known.leak->blocks += again.leak->blocks;
  known.facts.detail =
      fmt::format("{} bytes in {} blocks", with_commas(known.leak->bytes), with_commas(known.leak->blocks));
  known.wording.clear();
}

}  // namespace

std::string common_name(const Frame& frame) {
  if (frame.below_main) return std::string(kBelowMain);
  const std::string qualified = qualified_name(frame.function);
  const std::string_view name = trim(unqualified_name(qualified));
  return std::string(frame.intercept || is_in_c_library(frame) ? canonical_symbol(name) : bare_symbol(name));
}

MergedReport merge_reports(std::vector<Document> documents) {
  MergedReport merged;
  std::vector<Sighting> sightings;
  for (Document& document : documents) {
    if (document.breaks_off) {
      merged.warnings.push_back(
          fmt::format("{}: the report of process {} breaks off, so later errors and leaks are missing",
                      document.file, document.pid));
    }
    if (document.reached_error_limit) {
      merged.warnings.push_back(fmt::format(
          "{}: process {} reached the error limit, so later errors are missing; see --error-limit=no",
          document.file, document.pid));
    }
    if (document.death) document.findings.push_back(document.death->as_finding());
    drop_repeated_leaks(document.findings);
    for (Finding& finding : document.findings) {
      finding.count = std::max<std::uint64_t>(finding.count, 1);
      // The number of a loss record means nothing outside its process.
      if (finding.leak && !finding.facts.detail.empty()) finding.wording.clear();
      sightings.emplace_back(std::move(finding), merged.processes.size());
    }
    merged.processes.push_back(
        fmt::format("{} (pid {}, {})", join(document.command, ' '), document.pid, document.file));
  }
  const std::vector<std::size_t> groups = find_groups(sightings);
  std::unordered_map<std::size_t, std::size_t> positions;
  for (std::size_t i = 0; i < sightings.size(); ++i) {
    const auto [position, is_new] = positions.emplace(groups[i], merged.findings.size());
    if (is_new) {
      merged.findings.push_back(std::move(sightings[i].finding));
    } else {
      absorb(merged.findings[position->second], sightings[i].finding);
    }
  }
  std::ranges::stable_sort(merged.findings, [](const Finding& a, const Finding& b) {
    return a.leak && b.leak ? a.leak->bytes > b.leak->bytes : !a.leak && b.leak;
  });
  return merged;
}

}  // namespace mylna::findings
