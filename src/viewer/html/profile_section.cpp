#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "viewer/analysis.h"
#include "viewer/html/listings.h"
#include "viewer/html/sections.h"
#include "viewer/source_files.h"

namespace mylna::html {
namespace {

// Each thread adds its own variants to the page, so the cheapest of many share one entry.
constexpr std::size_t kMostThreads = 32;
constexpr std::size_t kMostInstructions = 1'000'000;  // for all threads together, and again for them apart
constexpr std::size_t kMostListedFacts = 12;

struct ThreadChoice {
  std::string label;
  profile::View view;
};

// All threads, then each of them if there are several, the costliest first.
std::vector<ThreadChoice> thread_choices(const profile::Profile& profile, const viewer::Settings& settings) {
  const std::vector<viewer::ThreadParts> threads = viewer::select_threads(profile, settings);
  std::vector<ThreadChoice> choices{{"all", viewer::make_view(profile, settings, threads)}};
  if (threads.size() < 2) return choices;
  for (std::span<const viewer::ThreadParts> rest = threads; !rest.empty();) {
    const std::size_t count = choices.size() == kMostThreads ? rest.size() : 1;
    choices.push_back({count == 1 ? rest[0].label : fmt::format("the other {}", count),
                       viewer::make_view(profile, settings, rest.first(count))});
    rest = rest.subspan(count);
  }
  return choices;
}

// The first event of --sort or --show. Beside samples, it can be an event of only one of the two runs.
std::size_t first_event(const profile::Profile& profile, const viewer::Settings& settings, bool is_required) {
  if (settings.sort.empty() && settings.show.empty()) return profile.default_event;
  const std::string& name = settings.sort.empty() ? settings.show[0] : settings.sort[0].event;
  return is_required || profile.find_event(name) != profile::kNone ? viewer::event_named(profile, name)
                                                                   : profile.default_event;
}

void add_facts(Json& json, std::string_view label, const std::vector<std::string>& values) {
  std::set<std::string_view> seen;
  for (const std::string& value : values) {
    if (!value.empty() && seen.insert(value).second && seen.size() <= kMostListedFacts)
      json.tuple(label, value);
  }
  if (seen.size() > kMostListedFacts)
    json.tuple(label, fmt::format("and {} more", seen.size() - kMostListedFacts));
}

Json run_facts(const Run& run) {
  std::vector<std::string> commands;
  std::vector<std::string> notes = run.profile.notes;
  for (const profile::Part& part : run.profile.parts) {
    commands.push_back(part.command);
    notes.insert(notes.end(), part.descriptions.begin(), part.descriptions.end());
  }
  std::erase_if(notes, [](const std::string& note) { return note.ends_with(':'); });
  Json json;
  json.begin_array();
  add_facts(json, "File", run.files);
  add_facts(json, "Command", commands);
  add_facts(json, "Written by", {run.profile.creator});
  add_facts(json, "Note", notes);
  return json.end_array();
}

bool has_inlined_functions(const profile::Profile& profile) {
  const std::vector<profile::Function>& all = profile.functions();
  return std::any_of(all.begin(), all.end(), [](const auto& function) { return function.inlined(); });
}

// By node of `unfolded`: the loader's functions and their callers. All others have the same listings in both.
std::vector<bool> changed_by_unfolding(const profile::CallGraph& folded, const profile::CallGraph& unfolded) {
  std::vector<bool> changed(unfolded.nodes.size());
  for (profile::FunctionId function = 0; function < folded.node_of.size(); ++function) {
    const profile::NodeId node = unfolded.node_of[function];
    if (folded.node_of[function] != folded.loader || node == profile::kNone) continue;
    changed[node] = true;
    for (const std::uint32_t edge : unfolded.nodes[node].callers) changed[unfolded.edges[edge].caller] = true;
  }
  return changed;
}

class RunWriter {
 public:
  RunWriter(const viewer::Settings& settings, Chunks& chunks, Sources& sources, FunctionTable& functions)
      : settings_(settings), chunks_(chunks), sources_(sources), functions_(functions) {}

  Json write(const Run& run, std::size_t event) {
    const profile::Profile& profile = run.profile;
    Json json;
    json.begin_object()
        .field("label", run.files.size() == 1 ? run.files[0] : fmt::format("{} files", run.files.size()))
        .field("facts", run_facts(run));
    json.field("defaultEvent", event).field("editedFiles", edited_files(run));
    json.field("countsCalls", profile.format == profile::Format::kCallgrind).key("events").begin_array();
    for (const auto& [name, description, unit] : profile.events) {
      json.begin_object().field("name", name).field("description", description);
      json.field("unit", unit).end_object();
    }
    const std::vector<ThreadChoice> threads = thread_choices(profile, settings_);
    json.end_array().key("threads").begin_array();
    for (const ThreadChoice& thread : threads) json.value(thread.label);
    json.end_array().key("variants").begin_array();
    Listings listings(profile, settings_, chunks_, sources_);
    for (std::size_t thread = 0; thread < threads.size(); ++thread)
      add_variants(json, profile, threads, thread, listings);
    return json.end_array().end_object();
  }

 private:
  // The source files that are younger than one of the run's own files.
  std::vector<std::size_t> edited_files(const Run& run) {
    namespace fs = std::filesystem;
    std::error_code absent;
    auto recorded = fs::file_time_type::max();
    for (const std::string& path : run.files) {
      if (fs::is_regular_file(path, absent)) recorded = std::min(recorded, fs::last_write_time(path, absent));
    }
    std::vector<std::size_t> edited;
    for (profile::FileId file = 1; file < run.profile.files.size(); ++file) {
      const auto found = viewer::locate_file(run.profile.files[file], settings_.include_folders);
      if (found && fs::last_write_time(*found, absent) > recorded)
        edited.push_back(sources_.intern(run.profile.files[file]));
    }
    return edited;
  }

  // A folding that changes nothing gets no variant.
  void add_variants(Json& json, const profile::Profile& profile, const std::vector<ThreadChoice>& threads,
                    std::size_t thread, Listings& listings) {
    const bool has_inlined = has_inlined_functions(profile);
    const std::size_t budget = kMostInstructions / (thread == 0 ? 1 : threads.size() - 1);
    for (const bool fold_inlined : {false, true}) {
      if (fold_inlined && !has_inlined) continue;
      const bool may_open = thread == 0 && fold_inlined == (has_inlined && settings_.fold_inlined);
      profile::View view{
          .fold_inlined = fold_inlined, .fold_loader = true, .parts = threads[thread].view.parts};
      const profile::CallGraph graph = profile::build_call_graph(profile, view);
      const bool has_loader = graph.loader != profile::kNone;
      const Variant folded{profile, graph, functions_.number(profile, graph)};
      const Json shards = listings.shards(folded, std::vector<bool>(graph.nodes.size(), true), budget);
      add_variant(json, folded, thread, may_open && !(has_loader && settings_.unfold_loader), {shards});
      if (!has_loader) continue;

      view.fold_loader = false;
      const profile::CallGraph unfolded_graph = profile::build_call_graph(profile, view);
      const Variant unfolded{profile, unfolded_graph, functions_.number(profile, unfolded_graph)};
      const Json changes = listings.shards(unfolded, changed_by_unfolding(graph, unfolded_graph), budget);
      add_variant(json, unfolded, thread, may_open && settings_.unfold_loader, {changes, shards});
    }
  }

  void add_variant(Json& json, const Variant& variant, std::size_t thread, bool opens_page,
                   const std::vector<Json>& layers) {
    const auto place = opens_page ? Chunks::Place::kEarly : Chunks::Place::kLate;
    const profile::CallGraph& graph = variant.graph;
    json.begin_object().field("thread", thread).field("loaderFolded", graph.loader != profile::kNone);
    json.field("inlinedFolded", graph.view.fold_inlined)
        .field("totals", graph.totals)
        .field("layers", layers);
    json.field("costs", chunks_.add(costs_json(variant), place));
    json.field("edges", chunks_.add(edges_json(variant), place));
    if (variant.profile.sampled()) json.field("stacks", chunks_.add(stacks_json(variant), place));
    json.end_object();
  }

  const viewer::Settings& settings_;
  Chunks& chunks_;
  Sources& sources_;
  FunctionTable& functions_;
};

}  // namespace

Json profile_section(const std::vector<Run>& runs, const std::vector<Comparison>& comparisons,
                     const viewer::Settings& asked, Chunks& chunks, Sources& sources) {
  viewer::Settings settings = asked;
  // Valgrind records no inlined functions, and self costs compare only if both sides count alike.
  if (runs.size() > 1 && has_inlined_functions(runs[0].profile) != has_inlined_functions(runs[1].profile))
    settings.fold_inlined = true;
  FunctionTable functions(sources);
  Json json;
  json.begin_object()
      .field("functionsPerShard", kFunctionsPerShard)
      .field("foldLoader", !settings.unfold_loader);
  json.field("foldInlined", settings.fold_inlined).key("comparisons").begin_array();
  for (const Comparison& comparison : comparisons) {
    json.begin_object()
        .field("label", comparison.label)
        .field("kind", comparison.kind)
        .field("main", comparison.main);
    if (comparison.other) {
      json.field("other", *comparison.other);
      functions.pair_up(runs[comparison.main].profile, runs[*comparison.other].profile);
    }
    json.end_object();
  }
  json.end_array().key("runs").begin_array();
  RunWriter writer(settings, chunks, sources, functions);
  const bool is_beside = comparisons.front().kind == "beside";
  for (const Run& run : runs) json.value(writer.write(run, first_event(run.profile, settings, !is_beside)));
  return json.end_array()
      .field("functions", chunks.add(functions.json(), Chunks::Place::kEarly))
      .end_object();
}

}  // namespace mylna::html
