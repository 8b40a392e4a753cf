#include "profile/code_costs.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "profile/call_rules.h"

namespace mylna::profile {
namespace {

enum class Grouping { kLineOfFunction, kLine, kInstruction };

class CodeCostBuilder {
 public:
  CodeCostBuilder(const Profile& profile, const CallGraph& graph, const std::vector<bool>& wanted,
                  Grouping grouping)
      : profile_(profile), graph_(graph), rules_(profile, graph), wanted_(wanted), grouping_(grouping) {}

  std::vector<CodeCost> build() {
    for (std::size_t i = 0; i < profile_.parts.size(); ++i) {
      if (graph_.view.includes(i)) add_part(profile_.parts[i]);
    }
    for (const StackCost& stack : costs_by_stack(profile_, graph_.view)) add_stack(stack);
    for (CodeCost& code : codes_) {
      const Costs& ceiling = grouping_ == Grouping::kLine ? graph_.totals : graph_.nodes[code.node].inclusive;
      for (SiteCall& call : code.calls) {
        limit_costs(call.inclusive, graph_.nodes[call.callee].inclusive);
        limit_costs(call.inclusive, ceiling);
        if (!profile_.sampled()) add_costs(code.inclusive, call.inclusive);
      }
      if (!profile_.sampled()) add_costs(code.inclusive, code.self);
      limit_costs(code.inclusive, ceiling);
    }
    const auto rank = [&](const CodeCost& code) {
      return std::pair(owner(code.node), place_of(code.position));
    };
    std::sort(codes_.begin(), codes_.end(),
              [&](const CodeCost& a, const CodeCost& b) { return rank(a) < rank(b); });
    return std::move(codes_);
  }

 private:
  struct Key {
    std::uint64_t owner;
    std::uint64_t place;
    bool operator==(const Key&) const = default;
  };
  struct CallIndex {
    std::size_t among_all;
    std::size_t in_code;
  };

  Costs zero() const { return Costs(profile_.events.size()); }
  NodeId owner(NodeId node) const { return grouping_ == Grouping::kLine ? 0 : node; }

  bool wants(FunctionId function, Position position) const {
    return wanted_.empty() ||
           wanted_[grouping_ == Grouping::kLine ? position.file : graph_.node_of[function]];
  }

  std::uint64_t place_of(Position position) const {
    return grouping_ == Grouping::kInstruction ? position.address
                                               : std::uint64_t{position.file} << 32 | position.line;
  }

  std::size_t code_at(FunctionId function, Position position) {
    const NodeId node = graph_.node_of[function];
    const auto [entry, added] = code_ids_.try_emplace(Key{owner(node), place_of(position)}, codes_.size());
    if (grouping_ != Grouping::kInstruction) position.address = 0;
    if (added) codes_.push_back({node, position, zero(), zero()});
    return entry->second;
  }

  CallIndex call_at(std::size_t code, FunctionId callee) {
    std::vector<SiteCall>& calls = codes_[code].calls;
    const auto [entry, added] =
        call_ids_.try_emplace(Key{code, graph_.node_of[callee]}, CallIndex{call_ids_.size(), calls.size()});
    if (added) calls.push_back({graph_.node_of[callee], 0, zero()});
    return entry->second;
  }

  void add_part(const Part& part) {
    for (const SelfCost& cost : part.self_costs) {
      if (!wants(cost.function, cost.position)) continue;
      const std::size_t code = code_at(cost.function, cost.position);
      add_costs(codes_[code].self, part.pool[cost.costs]);
    }
    if (profile_.sampled()) return;
    for (const Call& call : part.calls) {
      if (!wants(call.caller, call.position) || !rules_.shows(call.caller, call.callee)) continue;
      const std::size_t code = code_at(call.caller, call.position);
      const CallIndex index = call_at(code, call.callee);
      SiteCall& site = codes_[code].calls[index.in_code];
      site.calls = saturating_sum(site.calls, call.count);
      if (!rules_.repeats_cost(call)) add_costs(site.inclusive, part.pool[call.costs]);
    }
    for (const Jump& jump : part.jumps) {
      if (!wants(jump.function, jump.position)) continue;
      const std::size_t code = code_at(jump.function, jump.position);
      std::vector<SiteJump>& jumps = codes_[code].jumps;
      const auto [entry, added] =
          jump_ids_.try_emplace(Key{code * 2 + jump.conditional, place_of(jump.target)}, jumps.size());
      if (added) jumps.push_back({.target = jump.target, .conditional = jump.conditional});
      jumps[entry->second].executed = saturating_sum(jumps[entry->second].executed, jump.executed);
      jumps[entry->second].taken = saturating_sum(jumps[entry->second].taken, jump.taken);
    }
  }

  void add_stack(const StackCost& stack) {
    FunctionId callee = kNone;
    for (StackId id = stack.stack; id != kNone; id = profile_.stacks()[id].caller) {
      const StackFrame& frame = profile_.stacks()[id];
      if (wants(frame.function, frame.position)) {
        const std::size_t code = code_at(frame.function, frame.position);
        once_for_code_.add(code, codes_[code].inclusive, stack);
        if (callee != kNone && rules_.shows(frame.function, callee)) {
          const CallIndex index = call_at(code, callee);
          once_for_call_.add(index.among_all, codes_[code].calls[index.in_code].inclusive, stack);
        }
      }
      callee = frame.function;
    }
  }

  const Profile& profile_;
  const CallGraph& graph_;
  CallRules rules_;
  const std::vector<bool>& wanted_;
  Grouping grouping_;
  std::vector<CodeCost> codes_;
  std::unordered_map<Key, std::size_t, BytesHash> code_ids_;
  std::unordered_map<Key, CallIndex, BytesHash> call_ids_;
  std::unordered_map<Key, std::size_t, BytesHash> jump_ids_;
  OncePerStack once_for_code_;
  OncePerStack once_for_call_;
};

}  // namespace

std::vector<CodeCost> costs_by_line(const Profile& profile, const CallGraph& graph,
                                    const std::vector<bool>& wanted) {
  return CodeCostBuilder(profile, graph, wanted, Grouping::kLineOfFunction).build();
}

std::vector<CodeCost> costs_by_file_line(const Profile& profile, const CallGraph& graph,
                                         const std::vector<bool>& wanted) {
  return CodeCostBuilder(profile, graph, wanted, Grouping::kLine).build();
}

std::vector<CodeCost> costs_by_instruction(const Profile& profile, const CallGraph& graph,
                                           const std::vector<bool>& wanted) {
  if (!profile.has_addresses) return {};
  return CodeCostBuilder(profile, graph, wanted, Grouping::kInstruction).build();
}

}  // namespace mylna::profile
