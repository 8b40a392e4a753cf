#include "profile/call_graph.h"

#include <algorithm>
#include <unordered_map>

#include "profile/call_rules.h"
#include "profile/callgrind_names.h"
#include "profile/home_files.h"
#include "profile/strong_components.h"

namespace mylna::profile {
namespace {

bool is_loader_work(const Profile& profile, FunctionId function) {
  const std::string_view object = base_name(profile.objects[profile.functions()[function].object]);
  const bool versioned = object.starts_with("ld-2.") && object.ends_with(".so");
  if (!versioned && !object.starts_with("ld-linux") && object != "ld.so") return false;
  // Programs call this one for as long as they run, and can do something about its cost.
  return !profile.name_of(profile.real_function(function)).starts_with("__tls_get_addr");
}

std::uint64_t node_pair(NodeId first, NodeId second) { return std::uint64_t{first} << 32 | second; }

class CallGraphBuilder {
 public:
  CallGraphBuilder(const Profile& profile, const View& view)
      : profile_(profile), rules_(profile, graph_), homes_(home_files(profile)) {
    graph_.view = view;
    graph_.totals = graph_.stated_totals = zero();
    graph_.node_of.assign(profile.functions().size(), kNone);
    for (std::size_t i = 0; i < profile.parts.size(); ++i) {
      if (view.includes(i)) parts_.push_back(&profile.parts[i]);
    }
  }

  CallGraph build() {
    for (const Part* part : parts_) add_part(*part);
    find_cycles();
    if (profile_.sampled()) {
      add_up_stacks();
    } else {
      add_up_real_functions();
      add_up_inlined_functions();
    }
    if (graph_.loader != kNone) graph_.nodes[graph_.loader].inclusive = graph_.nodes[graph_.loader].self;
    for (Edge& edge : graph_.edges) {
      limit_costs(edge.inclusive, graph_.nodes[edge.caller].inclusive);
      limit_costs(edge.inclusive, graph_.nodes[edge.callee].inclusive);
    }
    order_cycles();
    return std::move(graph_);
  }

 private:
  struct NodeKey {
    std::uint32_t name;
    ObjectId object;
    FileId file;
    std::uint32_t inlined;
    bool operator==(const NodeKey&) const = default;
  };

  Costs zero() const { return Costs(profile_.events.size()); }
  bool inlined(FunctionId function) const { return profile_.functions()[function].inlined(); }
  NodeId real_node(FunctionId function) const { return graph_.node_of[profile_.real_function(function)]; }

  NodeId node_for(FunctionId id) {
    if (graph_.node_of[id] != kNone) return graph_.node_of[id];
    const Function& function = profile_.functions()[id];
    if (function.inlined()) {
      const NodeId host = node_for(function.host);
      if (graph_.view.fold_inlined || host == graph_.loader) return graph_.node_of[id] = host;
    }
    const bool loader = graph_.view.fold_loader && is_loader_work(profile_, id);
    const std::string_view name = loader ? kLoaderName : without_recursion_level(profile_.name_of(id));
    const auto name_id = name_ids_.try_emplace(name, name_ids_.size()).first->second;
    const NodeKey key =
        loader ? NodeKey{kNone, 0, 0, 0} : NodeKey{name_id, function.object, homes_[id], function.inlined()};
    const auto [entry, added] = node_ids_.try_emplace(key, graph_.nodes.size());
    if (added) {
      graph_.nodes.push_back({.name = name,
                              .object = function.object,
                              .file = key.file,
                              .inlined = function.inlined(),
                              .self = zero(),
                              .inclusive = zero()});
    }
    if (loader) graph_.loader = entry->second;
    return graph_.node_of[id] = entry->second;
  }

  void add_part(const Part& part) {
    Costs totals = zero();
    add_costs(totals, part.totals);
    if (!part.summary.empty()) raise_costs(totals, part.summary);
    add_costs(graph_.totals, totals);
    for (std::size_t event = 0; event < totals.size(); ++event) {
      if (cost_at(part.summary, event) != 0) totals[event] = part.summary[event];
    }
    add_costs(graph_.stated_totals, totals);
    for (const SelfCost& cost : part.self_costs) {
      const NodeId node = node_for(cost.function);
      add_costs(graph_.nodes[node].self, part.pool[cost.costs]);
    }
    for (const Jump& jump : part.jumps) node_for(jump.function);
    for (const Call& call : part.calls) {
      const NodeId caller = node_for(call.caller);
      const NodeId callee = node_for(call.callee);
      const bool shown = rules_.shows(call.caller, call.callee);
      if (shown || (callee != graph_.loader && !inlined(call.callee))) {
        graph_.nodes[callee].calls = saturating_sum(graph_.nodes[callee].calls, call.count);
      }
      if (!shown) continue;
      const auto [entry, added] = edge_ids_.try_emplace(node_pair(caller, callee), graph_.edges.size());
      if (added) {
        graph_.edges.push_back({.caller = caller, .callee = callee, .inclusive = zero()});
        graph_.nodes[caller].callees.push_back(entry->second);
        graph_.nodes[callee].callers.push_back(entry->second);
      }
      Edge& edge = graph_.edges[entry->second];
      edge.calls = saturating_sum(edge.calls, call.count);
      if (!profile_.sampled() && !rules_.repeats_cost(call)) add_costs(edge.inclusive, part.pool[call.costs]);
    }
  }

  // Visits the calls between real functions.
  template <class Visitor>
  void for_each_real_call(Visitor visit) const {
    for (const Part* part : parts_) {
      for (const Call& call : part->calls) {
        if (!inlined(call.callee) && real_node(call.caller) != graph_.loader)
          visit(call, part->pool[call.costs]);
      }
    }
  }

  bool in_one_cycle(NodeId a, NodeId b) const {
    return graph_.nodes[a].cycle != kNone && graph_.nodes[a].cycle == graph_.nodes[b].cycle;
  }

  // Among real functions only: a helper that is inlined in both a caller and its callee makes no cycle.
  void find_cycles() {
    std::vector<std::vector<NodeId>> successors(graph_.nodes.size());
    for_each_real_call([&](const Call& call, CostSpan) {
      successors[real_node(call.caller)].push_back(real_node(call.callee));
    });
    for (std::vector<NodeId>& members : strong_components(successors)) {
      for (const NodeId member : members)
        graph_.nodes[member].cycle = static_cast<std::uint32_t>(graph_.cycles.size());
      graph_.cycles.push_back({std::move(members), zero()});
    }
    for_each_real_call([&](const Call& call, CostSpan) {
      const NodeId callee = real_node(call.callee);
      if (real_node(call.caller) != callee && !in_one_cycle(real_node(call.caller), callee)) return;
      graph_.nodes[callee].recursive = true;
      graph_.edges[edge_ids_.at(node_pair(graph_.node_of[call.caller], callee))].recursive = true;
    });
    for (Edge& edge : graph_.edges) edge.recursive |= edge.caller == edge.callee;
  }

  void add_up_stacks() {
    OncePerStack nodes;
    OncePerStack edges;
    OncePerStack cycles;
    for (const StackCost& stack : costs_by_stack(profile_, graph_.view)) {
      NodeId caller = kNone;
      for (const NodeId id : stack_nodes(profile_, graph_, stack.stack)) {
        Node& node = graph_.nodes[id];
        nodes.add(id, node.inclusive, stack);
        if (node.cycle != kNone) cycles.add(node.cycle, graph_.cycles[node.cycle].inclusive, stack);
        if (const auto edge = edge_ids_.find(node_pair(caller, id)); edge != edge_ids_.end()) {
          edges.add(edge->second, graph_.edges[edge->second].inclusive, stack);
        }
        caller = id;
      }
    }
  }

  // Where the file sets recursion apart (fib, fib'2), the outermost level's runs never overlap, so its cost
  // is the function's exact inclusive cost. Where it does not, the cost of the cycle is an upper bound.
  void add_up_real_functions() {
    std::vector<bool> has_outermost(graph_.nodes.size());
    bool separates_recursion = false;
    for (FunctionId id = 0; id < graph_.node_of.size(); ++id) {
      separates_recursion |= rules_.is_nested(id);
      if (graph_.node_of[id] != kNone && !rules_.is_nested(id)) has_outermost[real_node(id)] = true;
    }
    const auto outermost = [&](FunctionId id) {
      return !rules_.is_nested(id) || !has_outermost[real_node(id)];
    };

    for (const Part* part : parts_) {
      for (const SelfCost& cost : part->self_costs) {
        Node& node = graph_.nodes[real_node(cost.function)];
        if (outermost(cost.function)) add_costs(node.inclusive, part->pool[cost.costs]);
        if (node.cycle != kNone) add_costs(graph_.cycles[node.cycle].inclusive, part->pool[cost.costs]);
      }
    }
    for_each_real_call([&](const Call& call, CostSpan costs) {
      const NodeId caller = real_node(call.caller);
      const NodeId callee = real_node(call.callee);
      Node& node = graph_.nodes[caller];
      if (outermost(call.caller) && !(caller == callee && outermost(call.callee)))
        add_costs(node.inclusive, costs);
      if (node.cycle != kNone && !in_one_cycle(caller, callee))
        add_costs(graph_.cycles[node.cycle].inclusive, costs);
    });

    for (Cycle& cycle : graph_.cycles) limit_costs(cycle.inclusive, graph_.totals);
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      Node& node = graph_.nodes[id];
      if (node.inlined) continue;
      limit_costs(node.inclusive, node.cycle == kNone ? graph_.totals : graph_.cycles[node.cycle].inclusive);
      raise_costs(node.inclusive, node.self);
      node.inclusive_is_bound = node.cycle != kNone && !(separates_recursion && has_outermost[id]);
    }
  }

  void add_up_inlined_functions() {
    std::unordered_map<std::uint64_t, Costs> by_host;
    const auto copy_of = [&](FunctionId id) -> Costs& {
      return by_host[node_pair(graph_.node_of[id], real_node(id))];
    };
    const auto is_shown_inlined = [&](FunctionId id) { return graph_.nodes[graph_.node_of[id]].inlined; };
    for (const Part* part : parts_) {
      for (const SelfCost& cost : part->self_costs) {
        if (is_shown_inlined(cost.function)) add_costs(copy_of(cost.function), part->pool[cost.costs]);
      }
      for (const Call& call : part->calls) {
        if (!is_shown_inlined(call.caller) || graph_.node_of[call.caller] == graph_.node_of[call.callee])
          continue;
        add_costs(copy_of(call.caller), part->pool[call.costs]);
        graph_.nodes[graph_.node_of[call.caller]].inclusive_is_bound |=
            graph_.nodes[real_node(call.caller)].recursive;
      }
    }
    for (auto& [key, costs] : by_host) {
      Node& node = graph_.nodes[key >> 32];
      node.inclusive_is_bound |= limit_costs(costs, graph_.nodes[static_cast<NodeId>(key)].inclusive);
      add_costs(node.inclusive, costs);
    }
    for (Node& node : graph_.nodes) {
      if (!node.inlined) continue;
      node.inclusive_is_bound |= limit_costs(node.inclusive, graph_.totals);
      raise_costs(node.inclusive, node.self);
    }
  }

  void order_cycles() {
    std::stable_sort(graph_.cycles.begin(), graph_.cycles.end(), [&](const Cycle& a, const Cycle& b) {
      return cost_at(a.inclusive, profile_.default_event) > cost_at(b.inclusive, profile_.default_event);
    });
    for (std::uint32_t cycle = 0; cycle < graph_.cycles.size(); ++cycle) {
      for (const NodeId member : graph_.cycles[cycle].members) graph_.nodes[member].cycle = cycle;
    }
  }

  const Profile& profile_;
  CallGraph graph_;
  CallRules rules_;
  std::vector<FileId> homes_;
  std::vector<const Part*> parts_;
  std::unordered_map<std::string_view, std::uint32_t> name_ids_;
  std::unordered_map<NodeKey, NodeId, BytesHash> node_ids_;
  std::unordered_map<std::uint64_t, std::uint32_t> edge_ids_;
};

}  // namespace

CallGraph build_call_graph(const Profile& profile, const View& view) {
  return CallGraphBuilder(profile, view).build();
}

std::vector<NodeId> stack_nodes(const Profile& profile, const CallGraph& graph, StackId stack) {
  std::vector<NodeId> nodes;
  for (; stack != kNone; stack = profile.stacks()[stack].caller) {
    const FunctionId function = profile.stacks()[stack].function;
    const NodeId node = graph.node_of[function];
    if (graph.view.fold_inlined && profile.functions()[function].inlined()) continue;
    if (node == graph.loader && !nodes.empty() && nodes.back() == node) continue;
    nodes.push_back(node);
  }
  std::reverse(nodes.begin(), nodes.end());
  return nodes;
}

}  // namespace mylna::profile
