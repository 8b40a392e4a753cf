#include "viewer/html/listings.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace mylna::html {
namespace {

using profile::CodeCost;

constexpr std::size_t kRecordsPerInstruction = 2;

// `costs` is sorted by node.
std::span<const CodeCost> stretch_of(const std::vector<CodeCost>& costs, profile::NodeId node) {
  const auto first =
      std::partition_point(costs.begin(), costs.end(), [&](auto& cost) { return cost.node < node; });
  return {first, std::partition_point(first, costs.end(), [&](auto& cost) { return cost.node == node; })};
}

std::vector<profile::NodeId> nodes_by_number(const Variant& variant, const std::vector<bool>& wanted) {
  std::vector<profile::NodeId> nodes(variant.numbers.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  std::erase_if(nodes, [&](profile::NodeId node) { return !wanted[node]; });
  std::sort(nodes.begin(), nodes.end(),
            [&](auto a, auto b) { return variant.numbers[a] < variant.numbers[b]; });
  return nodes;
}

// The first of `nodes` whose records fit the budget. Costs by instruction are too dear to compute for the
// rest.
std::vector<bool> within_budget(const Variant& variant, const std::vector<profile::NodeId>& nodes,
                                std::size_t budget) {
  std::vector<std::size_t> records(variant.numbers.size());
  for (std::size_t part = 0; part < variant.profile.parts.size(); ++part) {
    if (!variant.graph.view.includes(part)) continue;
    for (const profile::SelfCost& cost : variant.profile.parts[part].self_costs) {
      const profile::NodeId node = variant.graph.node_of[cost.function];
      if (node != profile::kNone) ++records[node];
    }
  }
  // Threads and levels of recursion repeat an instruction's record.
  std::size_t room = budget * kRecordsPerInstruction;
  std::vector<bool> chosen(records.size());
  for (auto node = nodes.begin(); node != nodes.end() && room > 0; ++node) {
    chosen[*node] = *node != variant.graph.loader;
    room -= std::min(room, records[*node]);
  }
  return chosen;
}

// Collects the calls and jumps that leave a listing's rows.
struct Exits {
  std::vector<Json> calls;
  std::vector<Json> jumps;

  template <class TargetOf>
  void add(const Variant& variant, std::size_t row, const CodeCost& cost, TargetOf target_of) {
    for (const profile::SiteCall& call : cost.calls) {
      calls.emplace_back()
          .begin_array()
          .values(row, variant.numbers[call.callee], call.calls)
          .items(call.inclusive)
          .end_array();
    }
    for (const profile::SiteJump& jump : cost.jumps) {
      jumps.emplace_back().tuple(row, target_of(jump.target), jump.taken,
                                 jump.conditional ? jump.executed : 0);
    }
  }

  void write(Json& json) const { json.field("calls", calls).field("jumps", jumps); }
};

}  // namespace

Listings::Listings(const profile::Profile& profile, const viewer::Settings& settings, Chunks& chunks,
                   Sources& sources)
    : chunks_(chunks), sources_(sources), disassembler_(profile, settings.include_folders) {
  for (profile::FileId file = 0; file < profile.files.size(); ++file)
    files_.push_back(sources.intern(profile.files[file]));
}

void Listings::add_lines(Json& json, const Variant& variant, CodeCosts lines) {
  Exits exits;
  json.key("source").begin_object().key("rows").begin_array();
  for (std::size_t row = 0; row < lines.size(); ++row) {
    const profile::Position position = lines[row].position;
    sources_.want(file_of(position), position.line);
    json.begin_array().values(file_of(position), position.line).items(lines[row].self).end_array();
    exits.add(variant, row, lines[row],
              [&](profile::Position target) { return target.file == position.file ? target.line : 0; });
  }
  exits.write(json.end_array());
  json.end_object();
}

std::size_t Listings::add_instructions(Json& json, const Variant& variant, CodeCosts costs) {
  const profile::Node& node = variant.graph.nodes[costs.front().node];
  viewer::Listing listing = disassembler_.list(node.object, costs);
  std::vector<viewer::ListedInstruction>& instructions = listing.instructions;
  const std::size_t decoded = instructions.size();
  // The rest belongs to the functions that it was inlined into.
  if (node.inlined) std::erase_if(instructions, [](auto& instruction) { return instruction.costs.empty(); });

  Exits exits;
  Address previous = instructions.front().file_address;
  json.key("code").begin_object().field("base", fmt::format("{:x}", previous)).key("rows").begin_array();
  for (std::size_t row = 0; row < instructions.size(); ++row) {
    const viewer::ListedInstruction& instruction = instructions[row];
    const auto distance_to = [&](profile::Position target) {
      return static_cast<std::int64_t>(target.address - instruction.address);
    };
    profile::Costs self;
    profile::Position position;
    for (const CodeCost& cost : instruction.costs) {
      profile::add_costs(self, cost.self);
      position = cost.position;
      exits.add(variant, row, cost, distance_to);
    }
    json.begin_array().values(instruction.file_address - previous, file_of(position), position.line,
                              instruction.text);
    json.items(self).end_array();
    previous = instruction.file_address;
  }
  exits.write(json.end_array());
  json.end_object();
  if (!listing.problem.empty()) json.field("note", listing.problem);
  return decoded;
}

Json Listings::shards(const Variant& variant, std::vector<bool> wanted, std::size_t budget) {
  const std::vector<profile::NodeId> nodes = nodes_by_number(variant, wanted);
  const std::vector<bool> with_code = within_budget(variant, nodes, budget);
  const profile::NodeId loader = variant.graph.loader;
  if (loader != profile::kNone) wanted[loader] = false;
  const std::vector<CodeCost> lines = profile::costs_by_line(variant.profile, variant.graph, wanted);
  const std::vector<CodeCost> code = profile::costs_by_instruction(variant.profile, variant.graph, with_code);

  std::vector<Json> ids;
  for (auto node = nodes.begin(); node != nodes.end();) {
    const std::size_t number = variant.numbers[*node] / kFunctionsPerShard;
    Json shard;
    shard.begin_array();
    for (; node != nodes.end() && variant.numbers[*node] / kFunctionsPerShard == number; ++node) {
      shard.begin_object().field("fn", variant.numbers[*node]);
      add_lines(shard, variant, stretch_of(lines, *node));
      const CodeCosts costs = stretch_of(code, *node);
      if (*node == loader) {
        shard.field("note",
                    "This row stands for all of the loader's functions. Unfold it to see their code.");
      } else if (variant.profile.has_addresses && (budget == 0 || !with_code[*node])) {
        shard.field("note",
                    "A page this large holds the instructions of its costliest functions only. "
                    "mylna-report --disassemble=FUNCTION prints those of any.");
      } else if (!costs.empty()) {
        budget -= std::min(budget, add_instructions(shard, variant, costs));
      }
      shard.end_object();
    }
    while (ids.size() < number) ids.emplace_back().null();
    ids.emplace_back().value(chunks_.add(shard.end_array()));
  }
  return Json().value(ids);
}

}  // namespace mylna::html
