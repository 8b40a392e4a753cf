// An entry names functions, and skips a library's inner ones, so that it outlives edits and upgrades. It
// turns to lines, and then to those inner frames, only as far as it must to spare the report's other
// findings.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "findings/suppression_generator.h"
#include "findings/symbol_aliases.h"
#include "findings/symbol_patterns.h"
#include "viewer/findings/merged_report.h"

namespace mylna::findings {
namespace {

// A line of an entry.
struct Step {
  const Frame* frame = nullptr;
  bool follows_gap = false;
  std::string name;
  bool by_object = false;  // `name` is a pattern for its library
};
using Steps = std::vector<Step>;

Steps steps_of(const Frames& stack, bool with_inner_frames) {
  Steps steps;
  bool gap = false;
  for (std::size_t i = 0; i < stack.size() && (i == 0 || !stack[i].below_main); ++i) {
    const Frame& frame = stack[i];
    const bool is_called_by_user = i + 1 < stack.size() && stack[i + 1].user;
    const bool is_named = with_inner_frames || i == 0 || frame.user || is_called_by_user;
    // An entry that opened with "..." would hide the errors of every callback as well.
    const bool is_deep_in_library = i == 0 && !with_inner_frames && !frame.intercept && !is_called_by_user &&
                                    frame.object != stack[first_user_index(stack)].object &&
                                    !frame.object.empty();
    if (is_deep_in_library) {
      steps.push_back({&frame, false, printable(object_pattern(frame.object)), true});
    } else if (is_named) {
      const std::string name = frame.function.empty() ? lasting_pattern(frame).text : common_name(frame);
      steps.push_back({&frame, gap, name == "calloc" ? "malloc" : name});
    }
    gap = !is_named || is_deep_in_library;
  }
  return steps;
}

// Those within the compared frames, as far as an entry has room.
std::size_t usable_steps(const MergedFinding& finding, const Steps& steps) {
  std::size_t count = 0, lines = finding.below_helpers ? 1 : 0;
  for (const Step& step : steps) {
    lines += step.follows_gap ? 2 : 1;
    if (lines > kMostPortableFrames || step.frame >= finding.stack.data() + finding.compared_frames) break;
    ++count;
  }
  return count;
}

struct Subject {
  MergedFinding* finding;
  Steps outline;
  Steps every_frame;
};

struct Draft {
  std::span<const Step> steps;
  std::vector<bool> by_line;
  std::vector<const Subject*> rivals;  // the others that it hides

  Draft(const Subject& subject, Steps Subject::*form, std::vector<const Subject*> others)
      : steps(std::span(subject.*form).first(usable_steps(*subject.finding, subject.*form))),
        by_line(steps.size()),
        rivals(std::move(others)) {
    std::erase_if(rivals, [&](const Subject* rival) {
      const Steps& theirs = rival->*form;
      return theirs.size() < steps.size() ||
             !std::ranges::equal(steps, std::span(theirs).first(steps.size()), {}, &Step::name, &Step::name);
    });
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const Frame& own = *steps[i].frame;
      if (!own.user || own.line <= 0) continue;
      // Valgrind matches no src: line below an inlined frame.
      const bool is_portable = std::none_of(std::as_const(subject.finding->stack).data(), &own,
                                            [](const Frame& inner) { return inner.inlined; });
      by_line[i] = std::erase_if(rivals,
                                 [&](const Subject* rival) {
                                   const Frame& theirs = *(rival->*form)[i].frame;
                                   return theirs.line != own.line || theirs.file != own.file;
                                 }) != 0 ||
                   (is_anonymous(own) && is_portable);
    }
  }

  std::string text(const MergedFinding& finding) const {
    std::string entries;
    const Frame& place = finding.stack[first_user_index(finding.stack)];
    for (const Facts& facts : finding.variants) {
      Suppression entry = Suppression::about(finding.kind, facts);
      entry.name = printable(finding.kind_name());
      if (!place.function.empty()) entry.name += " in " + printable(qualified_name(place.function));
      for (std::size_t i = 0; i < steps.size(); ++i) {
        if (steps[i].follows_gap || (i == 0 && finding.below_helpers)) entry.frames.emplace_back();
        entry.frames.push_back(steps[i].by_object ? FramePattern{FramePattern::Kind::kObject, steps[i].name}
                               : by_line[i]       ? line_pattern(*steps[i].frame)
                                                  : lasting_pattern(*steps[i].frame));
      }
      entries += entry.text();
    }
    return entries;
  }
};

// An entry can hide only findings whose key starts with its own.
std::string outline_key(const Finding& finding, std::span<const Step> steps) {
  std::string key = Suppression::about(finding.kind, finding.facts).body();
  for (const Step& step : steps) key += step.name + '\n';
  return key;
}

}  // namespace

void add_suppressions(MergedReport& report) {
  std::multimap<std::string, Subject> subjects;
  for (MergedFinding& finding : report.findings) {
    if (row_of(finding.kind).suppressed_as.empty() || finding.stack.empty()) continue;
    Subject subject{&finding, steps_of(finding.stack, false), steps_of(finding.stack, true)};
    std::string key = outline_key(finding, subject.outline);
    subjects.emplace(std::move(key), std::move(subject));
  }
  for (const auto& [whole_key, subject] : subjects) {
    MergedFinding& finding = *subject.finding;
    const auto steps = std::span(subject.outline).first(usable_steps(finding, subject.outline));
    const std::string key = outline_key(finding, steps);
    std::vector<const Subject*> others;
    for (auto other = subjects.lower_bound(key); other != subjects.end() && other->first.starts_with(key);
         ++other) {
      if (&other->second != &subject) others.push_back(&other->second);
    }
    Draft draft(subject, &Subject::outline, others);
    const bool reaches_user = std::ranges::any_of(steps, [](const Step& step) { return step.frame->user; });
    if (!reaches_user || !draft.rivals.empty()) {
      Draft spelled_out(subject, &Subject::every_frame, std::move(others));
      const bool is_whole =
          spelled_out.steps.back().frame >= (steps.empty() ? finding.stack.data() : steps.back().frame);
      if (!reaches_user || (is_whole && spelled_out.rivals.size() < draft.rivals.size()))
        draft = std::move(spelled_out);
    }
    finding.suppression = draft.text(finding);
    finding.also_hidden = draft.rivals.size();
  }
}

}  // namespace mylna::findings
