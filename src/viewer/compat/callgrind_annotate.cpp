#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "profile/files.h"
#include "viewer/analysis.h"
#include "viewer/compat/annotate_rows.h"
#include "viewer/compat/compat.h"
#include "viewer/source_files.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

using profile::cost_at;
using profile::Costs;
using profile::CostSpan;

std::string default_profile_path() {
  std::string path;
  for (const char* pattern : {"callgrind.out*", "cachegrind.out*"}) {
    glob_t found = {};
    if (path.empty() && glob(pattern, 0, nullptr, &found) == 0) path = found.gl_pathv[0];
    globfree(&found);
  }
  if (path.empty()) throw Error("no profile was given, and this folder has no callgrind.out.*");
  return path;
}

// The columns of counts in one section, as wide as that section's costs need.
class CountColumns {
 public:
  explicit CountColumns(const Analysis& analysis)
      : analysis_(analysis), widths_(analysis.profile().events.size()) {}

  void fit(CostSpan costs) {
    for (std::size_t event = 0; event < costs.size(); ++event)
      widths_[event] = std::max(widths_[event], with_commas(costs[event]).size());
  }

  std::string titles() const {
    std::string text;
    for (const std::size_t event : analysis_.shown_events())
      text += fmt::format("{:<{}} ", name(event), whole_width(event));
    return text;
  }

  std::string cells(CostSpan costs) const {
    std::string text;
    for (const std::size_t event : analysis_.shown_events()) {
      std::string cell = fmt::format("{:>{}}", event < costs.size() ? with_commas(costs[event]) : ".",
                                     std::max<std::size_t>(widths_[event], 1));
      const double percent = 100 * ratio(cost_at(costs, event), analysis_.graph().stated_totals[event]);
      if (analysis_.settings().show_percentages) {
        cell += cost_at(costs, event) == 0 ? std::string(kPercentWidth, ' ')
                                           : fmt::format(" ({:5.{}f}%)", percent, percent < 99.995 ? 2 : 1);
      }
      text += fmt::format("{:>{}} ", cell, whole_width(event));
    }
    return text + ' ';
  }

 private:
  static constexpr std::size_t kPercentWidth = 9;

  std::string name(std::size_t event) const { return printable(analysis_.profile().events[event].name); }
  std::size_t whole_width(std::size_t event) const {
    const bool has_percent = analysis_.settings().show_percentages && widths_[event] != 0;
    return std::max({name(event).size(), widths_[event] + (has_percent ? kPercentWidth : 0), std::size_t{1}});
  }

  const Analysis& analysis_;
  std::vector<std::size_t> widths_;
};

class AnnotateLayout {
 public:
  explicit AnnotateLayout(const Analysis& analysis)
      : analysis_(analysis),
        profile_(analysis.profile()),
        settings_(analysis.settings()),
        rows_(profile_, analysis.graph()),
        sources_(settings_.include_folders),
        user_files_(settings_.files.begin() + 1, settings_.files.end()) {
    for (const SortKey& key : settings_.sort) thresholds_.push_back(key.threshold.value_or(0));
    if (std::none_of(settings_.sort.begin(), settings_.sort.end(),
                     [](const SortKey& key) { return key.threshold; })) {
      thresholds_.front() = settings_.threshold.value_or(99);
    }
  }

  std::string text() {
    const profile::Part& first = profile_.parts.front();
    const bool calculated =
        first.summary.empty() && profile_.format != profile::Format::kCachegrind && profile_.creator.empty();
    const std::vector<std::size_t> listed = listed_rows();
    return preamble() +
           summary(analysis_.graph().stated_totals,
                   calculated ? "PROGRAM TOTALS (calculated)" : "PROGRAM TOTALS") +
           functions(listed) + annotations(listed);
  }

 private:
  CostSpan row_costs(std::size_t row) const {
    return settings_.inclusive ? rows_.rows()[row].inclusive : rows_.rows()[row].self;
  }

  std::string event_names(const std::vector<std::size_t>& events) const {
    std::string names;
    for (const std::size_t event : events) names += " " + printable(profile_.events[event].name);
    return names;
  }

  static std::string list_lines(const std::vector<std::string>& items, std::string_view suffix) {
    std::string text;
    for (const std::string& item : items)
      text +=
          fmt::format("{:{}}{}{}\n", "", text.empty() ? 0 : 18, item, item.ends_with(suffix) ? "" : suffix);
    return text.empty() ? "\n" : text;
  }

  std::string preamble() const {
    const profile::Part& part = profile_.parts.front();
    std::string text = compat_rule() + fmt::format("Profile data file '{}'", settings_.files.front());
    if (!profile_.creator.empty()) text += fmt::format(" (creator: {})", printable(profile_.creator));
    text += '\n' + compat_rule();
    for (const std::string& line : part.descriptions)
      text += printable(line) + (line.ends_with(':') ? " \n" : "\n");
    text += "Profiled target:  " + (part.command.empty() ? "(unknown)" : printable(part.command));
    if (part.pid != 0)
      text += fmt::format(" (PID {}, part {}{})", part.pid, part.number,
                          part.thread == 0 ? "" : fmt::format(", thread {}", part.thread));
    std::vector<std::size_t> all(profile_.events.size());
    std::iota(all.begin(), all.end(), 0);
    text += fmt::format("\nEvents recorded: {}\nEvents shown:    {}\nEvent sort order:{}\nThresholds:      ",
                        event_names(all), event_names(analysis_.shown_events()),
                        event_names(analysis_.sort_events()));
    for (const double threshold : thresholds_) text += fmt::format(" {}", threshold);
    return text + fmt::format("\nInclude dirs:     {}User annotated:   {}Auto-annotation:  {}\n\n",
                              list_lines(settings_.include_folders, "/"), list_lines(user_files_, ""),
                              settings_.annotate_hot_files ? "on" : "off");
  }

  std::string summary(CostSpan costs, std::string_view label) const {
    CountColumns columns(analysis_);
    columns.fit(costs);
    return fmt::format("{0}{1}\n{0}{2}{3}\n\n", compat_rule(), columns.titles(), columns.cells(costs), label);
  }

  std::vector<std::size_t> listed_rows() const {
    std::vector<std::size_t> rows(rows_.rows().size());
    std::iota(rows.begin(), rows.end(), 0);
    std::sort(rows.begin(), rows.end(), [&](std::size_t a, std::size_t b) {
      return analysis_.costs_more(row_costs(a), row_costs(b)) ||
             (!analysis_.costs_more(row_costs(b), row_costs(a)) &&
              rows_.rows()[a].name < rows_.rows()[b].name);
    });
    // With inclusive costs, what counts as covered is all that lies outside the last row.
    const Costs& totals = analysis_.graph().stated_totals;
    Costs covered(totals.size());
    for (std::size_t count = 0; count < rows.size(); ++count) {
      bool reached = true;
      for (std::size_t i = 0; i < thresholds_.size(); ++i) {
        const std::size_t event = analysis_.sort_events()[i];
        reached &= thresholds_[i] < 100 && 100 * ratio(covered[event], totals[event]) >= thresholds_[i];
      }
      if (reached) rows.resize(count);
      for (std::size_t event = 0; !reached && event < totals.size(); ++event) {
        const profile::Cost cost = cost_at(row_costs(rows[count]), event);
        covered[event] = settings_.inclusive ? profile::saturating_sum(totals[event], -cost)
                                             : profile::saturating_sum(covered[event], cost);
      }
    }
    return rows;
  }

  std::string call_lines(const CountColumns& columns, const AnnotateCalls& calls, std::string_view mark,
                         bool with_object) const {
    std::vector<std::pair<std::size_t, AnnotateCall>> sorted(calls.begin(), calls.end());
    std::stable_sort(sorted.begin(), sorted.end(), [&](const auto& a, const auto& b) {
      return analysis_.costs_more(a.second.inclusive, b.second.inclusive);
    });
    std::string text;
    for (const auto& [id, call] : sorted) {
      const AnnotateRow& row = rows_.rows()[id];
      text += fmt::format("{}{}{} ({}x){}\n", columns.cells(call.inclusive), mark, row.name,
                          with_commas(call.count), with_object ? row.object_suffix : "");
    }
    return text;
  }

  std::string functions(const std::vector<std::size_t>& listed) const {
    CountColumns columns(analysis_);
    for (std::size_t row = 0; row < rows_.rows().size(); ++row) columns.fit(row_costs(row));
    std::string text = fmt::format("{0}{1} file:function\n{0}", compat_rule(), columns.titles());
    const Tree tree = settings_.tree;
    for (const std::size_t id : listed) {
      const AnnotateRow& row = rows_.rows()[id];
      if (tree != Tree::kNone) text += '\n';
      if (tree == Tree::kCaller || tree == Tree::kBoth) text += call_lines(columns, row.callers, "< ", true);
      text += fmt::format("{}{}{}{}\n", columns.cells(row_costs(id)), tree == Tree::kNone ? "" : "*  ",
                          row.name, row.object_suffix);
      if (tree == Tree::kCalling || tree == Tree::kBoth)
        text += call_lines(columns, row.callees, ">   ", true);
    }
    return text + '\n';
  }

  std::string source(const std::map<std::uint32_t, AnnotateLine>& costs, const SourceFiles::Lines& lines,
                     std::string_view name) {
    CountColumns columns(analysis_);
    for (const auto& [number, line] : costs) columns.fit(line.self);
    const std::size_t context = settings_.context;
    std::string text = columns.titles() + "\n\n";
    auto next = costs.upper_bound(0);
    while (next != costs.end() && next->first <= lines.size()) {
      std::size_t number = next->first - std::min<std::size_t>(context, next->first - 1);
      std::size_t last = next->first + context;
      if (number > 1) text += line_marker(number);
      for (; number <= std::min(last, lines.size()); ++number) {
        const bool has_cost = next != costs.end() && next->first == number;
        text += columns.cells(has_cost ? CostSpan(next->second.self) : CostSpan()) +
                printable(lines[number - 1]) + '\n';
        if (!has_cost) continue;
        text += call_lines(columns, next->second.calls, "=> ", false);
        profile::add_costs(annotated_, next->second.self);
        const bool joins = ++next != costs.end() && next->first < number + 2 * context + 1;
        last = (joins ? next->first : number) + context;
      }
      if (last <= lines.size()) text += line_marker(last);
    }
    const bool past_end = next != costs.end();
    for (; next != costs.end(); ++next)
      text += fmt::format("{}<bogus line {}>\n", columns.cells(next->second.self), next->first);
    if (past_end)
      text += fmt::format("\n@@ WARNING @@ Information recorded about lines past the end of '{}'.\n", name);
    if (costs.contains(0))
      text +=
          fmt::format("\n{}<counts for unidentified lines in {}>\n", columns.cells(costs.at(0).self), name);
    return text + '\n';
  }

  std::string annotations(const std::vector<std::size_t>& listed) {
    struct Choice {
      profile::FileId file;
      std::string path;
      const char* chooser;
    };
    std::vector<Choice> choices;
    std::vector<bool> chosen(profile_.files.size());
    for (const std::string& path : user_files_) {
      if (sources_.lines(path) == nullptr) throw Error(fmt::format("the source file {} was not found", path));
      profile::FileId file = profile_.files.size() - 1;
      while (file > 0 && !names_same_file(path, profile_.files[file])) --file;
      choices.push_back({file, path, "User"});
      chosen[file] = true;
    }
    std::vector<std::string> missing;
    for (const std::size_t row : settings_.annotate_hot_files ? listed : std::vector<std::size_t>()) {
      const profile::FileId file = rows_.rows()[row].file;
      if (file == 0 || chosen[file]) continue;
      chosen[file] = true;
      const std::string path(rows_.file_name(file));
      if (sources_.lines(path) != nullptr) {
        choices.push_back({file, path, "Auto"});
      } else {
        missing.push_back(path);
      }
    }

    std::vector<bool> found(chosen.size());
    for (const Choice& choice : choices) found[choice.file] = choice.file != 0;
    const auto lines = rows_.lines(found);
    std::string text;
    for (const Choice& choice : choices) {
      const std::string name = printable(choice.path);
      text += fmt::format("{0}-- {1}-annotated source: {2}\n{0}", compat_rule(), choice.chooser, name);
      text += lines.contains(choice.file)
                  ? source(lines.at(choice.file), *sources_.lines(choice.path), name)
                  : fmt::format("  No information has been collected for {}\n\n", name);
    }
    if (!missing.empty()) {
      std::sort(missing.begin(), missing.end());
      text += fmt::format("{0}The following files chosen for auto-annotation could not be found:\n{0}",
                          compat_rule());
      for (const std::string& path : missing) text += fmt::format("  {}\n", printable(path));
      text += '\n';
    }
    return lines.empty() ? text : text + summary(annotated_, "events annotated");
  }

  const Analysis& analysis_;
  const profile::Profile& profile_;
  const Settings& settings_;
  AnnotateRows rows_;
  SourceFiles sources_;
  std::vector<std::string> user_files_;
  std::vector<double> thresholds_;  // by sort event
  Costs annotated_;
};

}  // namespace

std::string callgrind_annotate_report(const Settings& given) {
  Settings settings = given;
  if (given.files.empty()) settings.files.push_back(default_profile_path());
  profile::Profile profile =
      profile::parse_profile(profile::read_file(settings.files.front()), settings.files.front());
  if (profile.parts.empty()) profile.parts.emplace_back();
  if (settings.sort.empty()) {
    for (const profile::Event& event : profile.events) settings.sort.push_back({event.name});
  }
  const std::string notice =
      given.files.empty() ? fmt::format("Reading data from '{}'...\n", settings.files.front()) : "";
  return notice + AnnotateLayout(Analysis(profile, settings, {.fold_loader = false})).text();
}

}  // namespace mylna::viewer
