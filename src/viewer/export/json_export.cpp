#include <nlohmann/json.hpp>

#include "profile/dhat_sites.h"
#include "profile/heap_sites.h"
#include "viewer/export/exports.h"

namespace mylna::viewer {
namespace {

using ExportJson = nlohmann::ordered_json;

constexpr int kExportVersion = 1;

std::string json_text(const ExportJson& value) {
  return value.dump(1, ' ', false, ExportJson::error_handler_t::replace) + '\n';
}

ExportJson name_or_null(const profile::NameTable& names, std::uint32_t id) {
  return id == 0 ? ExportJson() : ExportJson(names[id]);
}

ExportJson costs_json(const Analysis& analysis, profile::CostSpan costs) {
  ExportJson object = ExportJson::object();
  for (const std::size_t event : analysis.shown_events())
    object[analysis.profile().events[event].name] = profile::cost_at(costs, event);
  return object;
}

ExportJson line_json(const Analysis& analysis, const profile::CodeCost& line, std::size_t function) {
  ExportJson object = {{"function", function},
                       {"file", name_or_null(analysis.profile().files, line.position.file)},
                       {"line", line.position.line},
                       {"self", costs_json(analysis, line.self)},
                       {"inclusive", costs_json(analysis, line.inclusive)}};
  if (const std::size_t counter = analysis.sample_count_event(); counter != profile::kNone) {
    const StackShare share = stack_share(analysis.share(line.inclusive), analysis.graph().totals[counter]);
    object["on_stack"] = {
        {"share", share.share}, {"low", share.low}, {"high", share.high}, {"gain", 1 / (1 - share.share)}};
  }
  return object;
}

ExportJson threads_json(const Analysis& analysis) {
  ExportJson threads = ExportJson::array();
  for (const ThreadParts& thread : select_threads(analysis.profile(), analysis.settings())) {
    profile::Costs totals;
    for (const std::size_t part : thread.parts)
      profile::add_costs(totals, analysis.profile().parts[part].totals);
    const profile::Part& part = analysis.profile().parts[thread.parts.back()];
    threads.push_back({{"pid", part.pid},
                       {"thread", part.thread},
                       {"name", part.thread_name},
                       {"command", part.command},
                       {"totals", costs_json(analysis, totals)}});
  }
  return threads;
}

ExportJson profile_json(const Analysis& analysis) {
  const profile::Profile& profile = analysis.profile();
  const profile::CallGraph& graph = analysis.graph();
  ExportJson events = ExportJson::array();
  for (const std::size_t event : analysis.shown_events())
    events.push_back({{"name", profile.events[event].name}, {"unit", profile.events[event].unit}});

  std::vector<std::size_t> index_of(graph.nodes.size());
  ExportJson functions = ExportJson::array();
  for (const profile::NodeId id : analysis.ranked_nodes(analysis.settings().inclusive)) {
    const profile::Node& node = graph.nodes[id];
    index_of[id] = functions.size();
    functions.push_back({{"name", node.name},
                         {"file", name_or_null(profile.files, node.file)},
                         {"object", name_or_null(profile.objects, node.object)},
                         {"inlined", node.inlined},
                         {"recursive", node.recursive},
                         {"cycle", node.cycle == profile::kNone ? ExportJson() : ExportJson(node.cycle + 1)},
                         {"calls", node.calls},
                         {"self", costs_json(analysis, node.self)},
                         {"inclusive", costs_json(analysis, node.inclusive)},
                         {"inclusive_is_bound", node.inclusive_is_bound}});
  }
  ExportJson calls = ExportJson::array();
  for (const profile::Edge& edge : graph.edges) {
    calls.push_back({{"caller", index_of[edge.caller]},
                     {"callee", index_of[edge.callee]},
                     {"calls", edge.calls},
                     {"inclusive", costs_json(analysis, edge.inclusive)}});
  }
  ExportJson lines = ExportJson::array();
  for (const profile::CodeCost& line : profile::costs_by_line(profile, graph))
    lines.push_back(line_json(analysis, line, index_of[line.node]));

  ExportJson object = {{"kind", profile.sampled() ? "samples" : "counts"},
                       {"events", events},
                       {"notes", profile.notes},
                       {"totals", costs_json(analysis, graph.totals)},
                       {"threads", threads_json(analysis)}};
  object["functions"] = std::move(functions);
  object["calls"] = std::move(calls);
  object["lines"] = std::move(lines);
  return object;
}

ExportJson heap_json(const profile::HeapProfile& heap) {
  ExportJson snapshots = ExportJson::array();
  for (const profile::HeapSnapshot& snapshot : heap.snapshots) {
    snapshots.push_back({{"time", snapshot.time},
                         {"heap_bytes", snapshot.heap_bytes},
                         {"extra_bytes", snapshot.extra_bytes},
                         {"stack_bytes", snapshot.stack_bytes}});
  }
  ExportJson sites = ExportJson::array();
  for (const profile::HeapSite& site : profile::heap_sites(heap)) {
    const profile::HeapFrame frame = profile::parse_heap_label(heap.labels[site.label]);
    const profile::HeapFigures& figures = site.figures;
    const auto if_known = [&](profile::Cost figure) {
      return heap.stacks.empty() ? ExportJson() : ExportJson(figure);
    };
    sites.push_back({{"function", frame.function},
                     {"file", frame.file},
                     {"line", frame.line},
                     {"peak_bytes", figures.peak_bytes},
                     {"total_bytes", if_known(figures.total_bytes)},
                     {"total_blocks", if_known(figures.total_blocks)},
                     {"short_lived_blocks", if_known(figures.short_lived_blocks)},
                     {"unfreed_bytes", if_known(figures.unfreed_bytes)},
                     {"unfreed_blocks", if_known(figures.unfreed_blocks)}});
  }
  return {{"kind", "heap"},
          {"command", heap.command},
          {"time_unit", heap.time_unit},
          {"peak", heap.peak() - heap.snapshots.data()},
          {"snapshots", snapshots},
          {"sites", sites}};
}

ExportJson dhat_figures_json(const profile::DhatProfile& dhat, const profile::DhatPoint& sum) {
  const profile::HeapFigures& figures = sum.figures;
  ExportJson object = {{"total_bytes", figures.total_bytes}, {"total_blocks", figures.total_blocks}};
  if (dhat.has_lifetimes) {
    object.update({{"peak_bytes", figures.peak_bytes},
                   {"peak_blocks", sum.peak_blocks},
                   {"short_lived_blocks", figures.short_lived_blocks},
                   {"unfreed_bytes", figures.unfreed_bytes},
                   {"unfreed_blocks", figures.unfreed_blocks},
                   {"mean_lifetime", sum.mean_lifetime()}});
  }
  if (dhat.has_accesses)
    object.update({{"read_bytes", sum.read_bytes}, {"written_bytes", sum.written_bytes}});
  return object;
}

ExportJson dhat_sites_json(const profile::DhatProfile& dhat, const std::vector<profile::DhatSite>& sites) {
  ExportJson list = ExportJson::array();
  for (const profile::DhatSite& site : sites) {
    const auto place = [&](std::size_t index) -> ExportJson {
      const profile::HeapFrame frame = profile::parse_heap_label(dhat.labels[site.sum.frames[index]]);
      return {{"function", frame.function}, {"file", frame.file}, {"line", frame.line}};
    };
    ExportJson& object = list.emplace_back(place(site.own));
    object["caller"] = site.caller ? place(*site.caller) : ExportJson();
    object.update(dhat_figures_json(dhat, site.sum));
    if (dhat.has_accesses) object["untouched_bytes"] = site.untouched_bytes;
  }
  return list;
}

ExportJson dhat_json(const profile::DhatProfile& dhat) {
  ExportJson object = {{"kind", "dhat"},
                       {"command", dhat.command},
                       {"mode", dhat.mode},
                       {"time_unit", dhat.time_unit},
                       {"totals", dhat_figures_json(dhat, dhat.total())},
                       {"sites", dhat_sites_json(dhat, profile::dhat_sites(dhat))},
                       {"concerns", ExportJson::object()}};
  for (const profile::DhatConcern& concern : profile::dhat_concerns(dhat))
    object["concerns"][std::string(concern.key)] = dhat_sites_json(dhat, concern.sites);
  return object;
}

ExportJson change_json(Change change) {
  ExportJson object = {{"old", change.before}, {"new", change.after}};
  if (change.uncertainty != 0) object["uncertainty"] = change.uncertainty;
  return object;
}

ExportJson changes_json(const Comparison& comparison, const std::vector<Change>& changes) {
  ExportJson object = ExportJson::object();
  for (std::size_t i = 0; i < changes.size(); ++i)
    object[comparison.events[i].name] = change_json(changes[i]);
  return object;
}

}  // namespace

std::string json_export(const Inputs& inputs, const Settings& settings) {
  ExportJson document = {{"version", kExportVersion}, {"profiles", ExportJson::array()}};
  if (inputs.counts) document["profiles"].push_back(profile_json(Analysis(*inputs.counts, settings)));
  if (inputs.samples) document["profiles"].push_back(profile_json(Analysis(*inputs.samples, settings)));
  for (const NamedHeap& named : inputs.heaps) document["profiles"].push_back(heap_json(named.heap));
  for (const NamedDhat& named : inputs.dhats) document["profiles"].push_back(dhat_json(named.profile));
  return json_text(document);
}

std::string json_export(const Comparison& comparison) {
  ExportJson functions = ExportJson::array();
  for (const ChangedItem& item : comparison.items) {
    functions.push_back({{"name", item.name},
                         {"file", item.file},
                         {"costs", changes_json(comparison, item.costs)},
                         {"calls", change_json(item.calls)}});
  }
  return json_text({{"version", kExportVersion},
                    {"warnings", comparison.flaws},
                    {"totals", changes_json(comparison, comparison.totals)},
                    {"functions", functions}});
}

}  // namespace mylna::viewer
