#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "viewer/compat/compat.h"
#include "viewer/compat/count_table.h"
#include "viewer/source_files.h"

namespace mylna::viewer {
namespace {

std::string section_title(std::string_view title) {
  return fmt::format("{0}-- {1}\n{0}", compat_rule(), printable(title));
}

std::string boxed_warning(std::string_view lines) {
  const std::string rule = std::string(79, '@') + '\n';
  return fmt::format(
      "{0}@@ WARNING @@ WARNING @@ WARNING @@ WARNING @@ WARNING @@ WARNING @@ WARNING @@\n{0}{1}{0}\n", rule,
      lines);
}

std::string listed_paths(const LineCounts::File& file, std::string_view mark) {
  std::string text;
  for (const std::string& path : file.original_paths) text += fmt::format("{} {}\n", mark, printable(path));
  return text;
}

class CgAnnotateLayout {
 public:
  explicit CgAnnotateLayout(const Settings& settings)
      : settings_(settings), counts_(settings, settings.diff), sources_(settings.include_folders) {
    std::vector<std::string> sort;
    for (const SortKey& key : settings.sort) sort.push_back(key.event);
    shown_ = events_named("--show", settings.show);
    sorted_ = events_named("--sort", sort);
    fates_.fill(counts_.zero());
  }

  std::string text() {
    Groups by_file, by_function;
    for (const auto& [path, file] : counts_.files) {
      for (const auto& [name, lines] : file.functions)
        by_file[path][name] = by_function[name][path] = counts_.sum_of(lines);
    }
    CountTable totals = table();
    totals.add_row("", counts_.totals, "PROGRAM TOTALS");
    return metadata() + section_title("Summary") + totals.text() + '\n' +
           section_title("File:function summary") + groups_text(by_file, "< ", " file:function") +
           section_title("Function:file summary") + groups_text(by_function, "> ", " function:file") +
           (settings_.annotate_hot_files ? annotations(by_file) : "");
  }

 private:
  using Members = std::map<std::string, profile::Costs>;
  using Groups = std::map<std::string, Members>;
  // What became of a count, in the order of the last section.
  enum Fate { kAnnotated, kNoLine, kNotIdentical, kUnreadable, kBelowThreshold, kNoFile, kFateCount };

  CountTable table() const { return {counts_, shown_, settings_.show_percentages}; }
  double threshold() const { return settings_.threshold.value_or(0.1); }

  std::vector<std::size_t> events_named(std::string_view option,
                                        const std::vector<std::string>& names) const {
    std::vector<std::size_t> events;
    for (const std::string& name : names.empty() ? counts_.events : names) {
      events.push_back(std::ranges::find(counts_.events, name) - counts_.events.begin());
      if (events.back() == counts_.events.size())
        throw Error(fmt::format("{} event `{}` did not appear in `events:` line", option, name));
    }
    return events;
  }

  std::string names_of(const std::vector<std::size_t>& events) const {
    std::string text;
    for (const std::size_t event : events) text += ' ' + printable(counts_.events[event]);
    return text;
  }

  std::string metadata() const {
    const std::vector<LineCounts::Input>& inputs = counts_.inputs;
    std::string text =
        section_title("Metadata") +
        fmt::format("Invocation:       {} {}\n", program_invocation_name, join(settings_.arguments, ' '));
    const bool described_alike = std::ranges::all_of(
        inputs, [&](const LineCounts::Input& input) { return input.descriptions == inputs[0].descriptions; });
    for (std::size_t i = 0; i < (described_alike ? 1 : inputs.size()); ++i) {
      if (!described_alike) text += fmt::format("Description {}:\n", i + 1);
      for (const std::string& line : inputs[i].descriptions) text += printable(line) + '\n';
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      text += fmt::format("{:<18}{}\n", inputs.size() == 1 ? "Command:" : fmt::format("Command {}:", i + 1),
                          i > 0 && inputs[i].command == inputs[0].command ? "(same as Command 1)"
                                                                          : printable(inputs[i].command));
    }
    return text + fmt::format(
                      "Events recorded: {}\nEvents shown:    {}\nEvent sort order:{}\n"
                      "Threshold:        {}{}%\nAnnotation:       {}\n\n",
                      names_of(events_named("", {})), names_of(shown_), names_of(sorted_), threshold(),
                      threshold() == std::floor(threshold()) ? ".0" : "",
                      settings_.annotate_hot_files ? "on" : "off");
  }

  profile::Costs sum_of(const Members& members) const {
    profile::Costs sum = counts_.zero();
    for (const auto& [name, costs] : members) profile::add_costs(sum, costs);
    return sum;
  }

  bool is_significant(const profile::Costs& costs) const {
    const auto size = [&](const profile::Costs& of) { return std::abs(static_cast<double>(of[sorted_[0]])); };
    return size(costs) >= size(counts_.totals) * threshold() / 100;
  }

  bool has_significant(const Members& members) const {
    return std::ranges::any_of(members, [&](const auto& member) { return is_significant(member.second); });
  }

  // The largest first, whatever the sign.
  std::vector<std::pair<std::string, profile::Costs>> ranked(const Members& members) const {
    std::vector<std::pair<std::string, profile::Costs>> result(members.rbegin(), members.rend());
    for (auto event = sorted_.rbegin(); event != sorted_.rend(); ++event) {
      std::ranges::stable_sort(result, std::greater(),
                               [&](const auto& member) { return std::abs(member.second[*event]); });
    }
    return result;
  }

  std::string groups_text(const Groups& groups, const std::string& mark, std::string_view title) const {
    Members sums;
    for (const auto& [name, members] : groups) {
      if (has_significant(members)) sums[name] = sum_of(members);
    }
    CountTable rows = table();
    profile::Costs cumulative;
    for (const auto& [name, sum] : ranked(sums)) {
      profile::add_costs(cumulative, sum);
      auto members = ranked(groups.at(name));
      std::erase_if(members, [&](const auto& member) { return !is_significant(member.second); });
      const bool on_one_line = members.size() == 1 && members[0].second == sum;
      rows.add_row(mark, sum, name + ':' + (on_one_line ? members[0].first : ""), cumulative);
      if (on_one_line) members.clear();
      for (const auto& [member, costs] : members) rows.add_row("  ", costs, "  " + member);
      rows.add_text("\n");
    }
    return rows.text("  ", title);
  }

  std::string age_warnings(const LineCounts::File& file) const {
    const auto time_of = [](const std::string& path) {
      std::error_code absent;
      return std::filesystem::last_write_time(path, absent);
    };
    std::string text;
    for (const std::string& data : settings_.files) {
      const auto is_newer = [&](const std::string& path) { return time_of(path) > time_of(data); };
      if (data == "-" || !std::ranges::all_of(file.original_paths, is_newer)) continue;
      text +=
          boxed_warning(fmt::format("@ Original source files are all newer than data file '{}':\n{}"
                                    "@ Annotations may not be correct.\n",
                                    data, listed_paths(file, "@ -")));
    }
    return text;
  }

  std::string source_text(const std::string& path, const LineCounts::Lines& counts,
                          const SourceFiles::Lines& lines) {
    CountTable rows = table();
    for (const auto& [number, costs] : counts)
      profile::add_costs(fates_[number == 0 ? kNoLine : kAnnotated], costs);
    if (counts.contains(0)) {
      rows.add_row("", counts.at(0), "<unknown (line 0)>");
      rows.add_text("\n");
    }
    const std::size_t context = settings_.context;
    for (auto next = counts.upper_bound(0); next != counts.end();) {
      const std::size_t first = next->first - std::min<std::size_t>(context, next->first - 1);
      std::size_t last = next->first + context;
      while (++next != counts.end() && next->first <= last + context) last = next->first + context;
      if (first > 1 && first <= lines.size() + 1) rows.add_text(line_marker(first));
      for (std::size_t number = first; number <= std::min(last, lines.size()); ++number)
        rows.add_row("", counts.contains(number) ? counts.at(number) : profile::Costs(), lines[number - 1]);
      if (last <= lines.size()) rows.add_text(line_marker(last));
      if (next == counts.end()) rows.add_text("\n");
    }
    const auto past_end = counts.upper_bound(lines.size());
    if (past_end == counts.end()) return rows.text();
    for (auto next = past_end; next != counts.end(); ++next)
      rows.add_row("", next->second, fmt::format("<bogus line {}>", next->first));
    return rows.text() + '\n' +
           boxed_warning(
               fmt::format("@@ Information recorded about lines past the end of '{}'.\n", printable(path)));
  }

  std::string file_text(const std::string& path, const profile::Costs& sum) {
    const LineCounts::File& file = counts_.files.at(path);
    const auto refuse = [&](Fate fate, std::string_view reason) {
      profile::add_costs(fates_[fate], sum);
      return fmt::format("Unannotated because {}:\n{}\n", reason, listed_paths(file, "-"));
    };
    std::vector<const SourceFiles::Lines*> versions;
    for (const std::string& original : file.original_paths) versions.push_back(sources_.lines(original));
    if (std::ranges::count(versions, nullptr) != 0)
      return refuse(kUnreadable, "one or more of these original files are unreadable");
    if (std::ranges::any_of(versions, [&](const auto* version) { return *version != *versions[0]; }))
      return refuse(kNotIdentical, "two or more of these original files are not identical");
    LineCounts::Lines counts;
    for (const auto& [name, lines] : file.functions) {
      for (const auto& [number, costs] : lines) profile::add_costs(counts[number], costs);
    }
    return age_warnings(file) + source_text(*file.original_paths.begin(), counts, *versions[0]);
  }

  std::string annotations(const Groups& by_file) {
    constexpr std::array<const char*, kFateCount> kFateLabels = {
        "  annotated: files known & above threshold & readable, line numbers known",
        "  annotated: files known & above threshold & readable, line numbers unknown",
        "unannotated: files known & above threshold & two or more non-identical",
        "unannotated: files known & above threshold & unreadable ",
        "unannotated: files known & below threshold",
        "unannotated: files unknown"};
    std::string text;
    for (const auto& [path, functions] : by_file) {
      const profile::Costs sum = sum_of(functions);
      if (path == profile::kUnknownName || !has_significant(functions)) {
        profile::add_costs(fates_[path == profile::kUnknownName ? kNoFile : kBelowThreshold], sum);
      } else {
        text += section_title("Annotated source file: " + path) + file_text(path, sum);
      }
    }
    CountTable rows = table();
    for (int fate = 0; fate < kFateCount; ++fate) rows.add_row("", fates_[fate], kFateLabels[fate]);
    return text + section_title("Annotation summary") + rows.text() + '\n';
  }

  const Settings& settings_;
  const LineCounts counts_;
  SourceFiles sources_;
  std::vector<std::size_t> shown_, sorted_;
  std::array<profile::Costs, kFateCount> fates_;
};

}  // namespace

std::string cg_annotate_report(const Settings& settings) { return CgAnnotateLayout(settings).text(); }

}  // namespace mylna::viewer
