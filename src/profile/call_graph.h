#pragma once

// Costs by function and by call edge, as reports show them.

#include <cstdint>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace mylna::profile {

using NodeId = std::uint32_t;

inline constexpr std::string_view kLoaderName = "[dynamic loader]";

struct View {
  bool fold_inlined = false;  // count inlined code in the real function that holds it
  bool fold_loader = true;    // make one node of the dynamic loader's functions
  std::vector<bool> parts;    // which of the profile's parts count; empty for all

  bool includes(std::size_t part) const { return parts.empty() || parts[part]; }
};

// A function with all its levels of recursion (fib, fib'2), or an inlined function with all its copies
// in one object. Every `Costs` in a CallGraph has one value for each event.
struct Node {
  std::string_view name;  // lives in the profile
  ObjectId object = 0;
  FileId file = 0;
  bool inlined = false;
  bool recursive = false;           // calls itself, directly or through a cycle
  bool inclusive_is_bound = false;  // recursion hides the true figure, which is at most `inclusive`
  std::uint32_t cycle = kNone;      // in CallGraph::cycles
  Cost calls = 0;
  Costs self;
  Costs inclusive;                     // at least `self` and at most the total
  std::vector<std::uint32_t> callers;  // in CallGraph::edges
  std::vector<std::uint32_t> callees;
};

struct Edge {
  NodeId caller = 0;
  NodeId callee = 0;
  bool recursive = false;  // within a cycle, or from a function to itself
  Cost calls = 0;
  Costs inclusive;  // at most the inclusive cost of either end
};

// Two or more functions that call each other. Reports call cycles[0] "<cycle 1>"; it is the costliest.
struct Cycle {
  std::vector<NodeId> members;
  Costs inclusive;
};

struct CallGraph {
  View view;
  Costs totals;             // with what a file's summary counts but no function has
  Costs stated_totals;      // the summary even where it is below the functions' sum, unless it is 0
  std::vector<Node> nodes;  // those that the view's parts mention
  std::vector<Edge> edges;
  std::vector<Cycle> cycles;
  std::vector<NodeId> node_of;  // by FunctionId; kNone for a function outside the view's parts
  NodeId loader = kNone;        // has callers but no callees, or the whole program would be one cycle
};

CallGraph build_call_graph(const Profile& profile, const View& view = {});

// The samples of the view's parts, added up by stack.
struct StackCost {
  StackId stack = 0;
  Costs costs;
};
std::vector<StackCost> costs_by_stack(const Profile& profile, const View& view);

// The nodes of a stack, outermost first. A frame that the view folds into its caller is left out.
std::vector<NodeId> stack_nodes(const Profile& profile, const CallGraph& graph, StackId stack);

}  // namespace mylna::profile
