#pragma once

// What the analyses by function and by line must agree on.

#include <algorithm>
#include <vector>

#include "profile/call_graph.h"

namespace mylna::profile {

class CallRules {
 public:
  CallRules(const Profile& profile, const CallGraph& graph);

  // Whether the function, or its host, is a level of recursion below the outermost, such as fib'2.
  bool is_nested(FunctionId function) const { return nested_[function]; }

  // Whether the view keeps the call.
  bool shows(FunctionId caller, FunctionId callee) const {
    if (graph_.node_of[caller] == graph_.loader) return false;
    return !(graph_.view.fold_inlined && profile_.functions()[callee].inlined());
  }

  // Whether an enclosing call holds this call's cost already.
  bool repeats_cost(const Call& call) const {
    return is_nested(call.caller) && is_nested(call.callee) && !profile_.functions()[call.callee].inlined();
  }

 private:
  const Profile& profile_;
  const CallGraph& graph_;
  std::vector<bool> nested_;
};

// Returns whether the limit lowered any cost.
inline bool limit_costs(Costs& costs, CostSpan limit) {
  bool lowered = false;
  for (std::size_t event = 0; event < costs.size(); ++event) {
    lowered |= costs[event] > cost_at(limit, event);
    costs[event] = std::min(costs[event], cost_at(limit, event));
  }
  return lowered;
}

inline void raise_costs(Costs& costs, CostSpan floor) {
  for (std::size_t event = 0; event < costs.size(); ++event) {
    costs[event] = std::max(costs[event], cost_at(floor, event));
  }
}

// Adds a stack's costs to each item on it once, however often recursion puts it there.
class OncePerStack {
 public:
  void add(std::size_t item, Costs& sum, const StackCost& stack) {
    if (last_stack_.size() <= item) last_stack_.resize(item + 1, kNone);
    if (last_stack_[item] != stack.stack) add_costs(sum, stack.costs);
    last_stack_[item] = stack.stack;
  }

 private:
  std::vector<StackId> last_stack_;
};

}  // namespace mylna::profile
