#include "viewer/compat/line_counts.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "profile/files.h"
#include "profile/line_reader.h"
#include "viewer/compat/compat.h"
#include "viewer/compat/substitution.h"

namespace mylna::viewer {
namespace {

std::vector<std::string> substituted(const profile::NameTable& names, const Substitution& substitution) {
  std::vector<std::string> result;
  for (std::uint32_t id = 0; id < names.size(); ++id) result.push_back(substitution.apply(names[id]));
  return result;
}

std::string cachegrind_file(const LineCounts& counts, const LineCounts::Input& header, bool by_line) {
  std::string text;
  for (const std::string& line : header.descriptions)
    text += fmt::format("desc: {}\n", profile::on_one_line(line));
  text += fmt::format("cmd: {}\nevents: {}\n", header.command, join(counts.events, ' '));
  for (const auto& [path, file] : counts.files) {
    for (const auto& [name, lines] : file.functions) {
      if (!by_line || name == file.functions.begin()->first)
        text += fmt::format("fl={}\n", profile::on_one_line(path));
      text += fmt::format("fn={}\n", profile::on_one_line(name));
      for (const auto& [number, costs] : by_line ? lines : LineCounts::Lines{{0, counts.sum_of(lines)}})
        text += fmt::format("{} {}\n", number, fmt::join(costs, " "));
    }
  }
  return text + fmt::format("summary: {}\n", fmt::join(counts.totals, " "));
}

}  // namespace

LineCounts::LineCounts(const Settings& settings, bool subtracts) {
  const Substitution of_files("--mod-filename", settings.file_substitution);
  const Substitution of_functions("--mod-funcname", settings.function_substitution);
  for (const std::string& path : settings.files) {
    const profile::Profile read = profile::parse_profile(profile::read_file(path), path);
    std::vector<std::string> its_events;
    for (const profile::Event& event : read.events) its_events.push_back(event.name);
    if (inputs.empty()) {
      events = its_events;
      totals = zero();
    } else if (its_events != events) {
      throw Error(
          printable(fmt::format("events in data files don't match: {} has '{}', and {} has '{}'",
                                settings.files.front(), join(events, ' '), path, join(its_events, ' '))));
    }
    const profile::Cost sign = subtracts && inputs.empty() ? -1 : 1;
    inputs.push_back(read.parts.empty() ? Input() : Input{read.parts[0].command, read.parts[0].descriptions});
    const std::vector<std::string> paths = substituted(read.files, of_files);
    const std::vector<std::string> names = substituted(read.names, of_functions);
    for (const profile::Part& part : read.parts) {
      for (const profile::SelfCost& cost : part.self_costs) {
        File& file = files[paths[cost.position.file]];
        file.original_paths.emplace(read.files[cost.position.file]);
        profile::Costs costs = zero();
        profile::add_costs(costs, part.pool[cost.costs]);
        for (profile::Cost& each : costs) each *= sign;
        const std::string& name = names[read.functions()[read.real_function(cost.function)].name];
        profile::add_costs(file.functions[name][cost.position.line], costs);
        profile::add_costs(totals, costs);
      }
    }
  }
}

profile::Costs LineCounts::sum_of(const Lines& lines) const {
  profile::Costs sum = zero();
  for (const auto& [number, costs] : lines) profile::add_costs(sum, costs);
  return sum;
}

// Lines are left out, since those of two versions do not correspond.
std::string cg_diff_text(const Settings& settings) {
  const LineCounts counts(settings, true);
  return cachegrind_file(counts,
                         {counts.inputs[0].command + "; " + counts.inputs[1].command,
                          {fmt::format("Files compared:   {}; {}", settings.files[0], settings.files[1])}},
                         false);
}

std::string cg_merge_text(const Settings& settings) {
  const LineCounts counts(settings, false);
  return cachegrind_file(counts, counts.inputs.front(), true);
}

}  // namespace mylna::viewer
