#include "viewer/html/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "viewer/heap_figures.h"
#include "viewer/html/sections.h"
#include "viewer/inputs.h"

namespace mylna::html {
namespace {

struct Plan {
  std::vector<Run> runs;
  std::vector<Comparison> comparisons;  // the page opens with the first

  void add_single(Run run, std::string label) {
    comparisons.push_back({.label = std::move(label), .kind = "single", .main = runs.size()});
    runs.push_back(std::move(run));
  }

  void add_difference(Run old_run, Run new_run) {
    const auto shares_event = [&](const profile::Event& event) {
      return old_run.profile.find_event(event.name) != profile::kNone;
    };
    if (std::none_of(new_run.profile.events.begin(), new_run.profile.events.end(), shares_event)) {
      throw Error(fmt::format("{} and {} have no event in common", old_run.files[0], new_run.files[0]));
    }
    comparisons.push_back({.label = "Difference", .kind = "difference", .main = 1, .other = 0});
    const std::string old_label = fmt::format("Old: {}", profile::base_name(old_run.files[0]));
    const std::string new_label = fmt::format("New: {}", profile::base_name(new_run.files[0]));
    add_single(std::move(old_run), old_label);
    add_single(std::move(new_run), new_label);
  }
};

Run read_run(const std::string& path) {
  viewer::Inputs inputs = viewer::read_inputs({&path, 1});
  if (!inputs.counts && !inputs.samples) {
    throw Error(path +
                ": with --html, --diff takes Callgrind files or samples; without it, a page holds any files");
  }
  return {{path}, std::move(inputs.counts ? *inputs.counts : *inputs.samples)};
}

// Threads and dumps of one process are parts of a whole. Containers give every run the same process id, so
// that alone does not tell.
bool are_parts_of_one_run(const profile::Profile& a, const profile::Profile& b) {
  if (a.parts.empty() || b.parts.empty() || a.sampled()) return false;
  const profile::Part& first = a.parts.front();
  const profile::Part& second = b.parts.front();
  return first.pid == second.pid && (first.thread != second.thread || first.number != second.number);
}

bool can_be_read_again(const std::string& path) {
  std::error_code absent;
  return path != "-" && std::filesystem::is_regular_file(path, absent);
}

Plan plan_profiles(viewer::Inputs& inputs) {
  Plan plan;
  if (inputs.counts && inputs.samples) {
    plan.comparisons.push_back({.label = "Samples beside counts", .kind = "beside", .main = 0, .other = 1});
    plan.add_single({inputs.sample_files, std::move(*inputs.samples)}, "Samples");
    plan.add_single({inputs.count_files, std::move(*inputs.counts)}, "Counts");
  } else if (inputs.counts || inputs.samples) {
    const std::vector<std::string>& files = inputs.counts ? inputs.count_files : inputs.sample_files;
    if (files.size() == 2 && can_be_read_again(files[0]) && can_be_read_again(files[1])) {
      Run old_run = read_run(files[0]);
      Run new_run = read_run(files[1]);
      if (!are_parts_of_one_run(old_run.profile, new_run.profile)) {
        plan.add_difference(std::move(old_run), std::move(new_run));
      }
    }
    plan.add_single({files, std::move(inputs.counts ? *inputs.counts : *inputs.samples)}, "Sum");
  }
  return plan;
}

std::string page_title(const Plan& plan, const viewer::Inputs& inputs,
                       const std::vector<std::string>& files) {
  std::vector<std::string> titles;
  for (const Run& run : plan.runs) {
    for (const profile::Part& part : run.profile.parts) titles.push_back(part.command);
  }
  for (const viewer::NamedHeap& heap : inputs.heaps) titles.push_back(heap.heap.command);
  for (const viewer::NamedDhat& dhat : inputs.dhats) titles.push_back(dhat.profile.command);
  for (const findings::Document& report : inputs.reports) titles.push_back(join(report.command, ' '));
  std::erase(titles, "");
  if (titles.empty()) titles = files;
  const auto differs = [&](const std::string& title) { return title != titles[0]; };
  return std::any_of(titles.begin(), titles.end(), differs) ? titles[0] + " and others" : titles.at(0);
}

}  // namespace

std::string make_page(const viewer::Settings& settings) {
  viewer::Inputs inputs;
  Plan plan;
  if (settings.diff) {
    plan.add_difference(read_run(settings.files.front()), read_run(settings.files.back()));
  } else {
    inputs = viewer::read_inputs(settings.files);
    viewer::check_event_names(inputs, settings);
    plan = plan_profiles(inputs);
  }
  Chunks chunks;
  Sources sources(settings);
  Json manifest;
  manifest.begin_object().field("title", page_title(plan, inputs, settings.files));
  if (!plan.runs.empty())
    manifest.field("profile", profile_section(plan.runs, plan.comparisons, settings, chunks, sources));
  manifest.key("heaps").begin_array();
  for (const auto& [path, heap] : inputs.heaps) {
    manifest.begin_object()
        .field("label", path)
        .field("data", heap_section(heap, path, chunks, sources))
        .end_object();
  }
  manifest.end_array().key("dhats").begin_array();
  for (const auto& [path, dhat] : inputs.dhats)
    manifest.begin_object()
        .field("label", path)
        .field("data", dhat_section(dhat, path, chunks, sources))
        .end_object();
  manifest.end_array();
  if (!inputs.reports.empty()) {
    manifest.field("findings",
                   findings_section(findings::merge_reports(std::move(inputs.reports)), chunks, sources));
  }
  return chunks.page(manifest.field("files", sources.write(chunks)).end_object());
}

}  // namespace mylna::html
