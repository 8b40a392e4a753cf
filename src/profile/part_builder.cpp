#include "profile/part_builder.h"

#include <algorithm>
#include <utility>

namespace mylna::profile {

Site PartBuilder::site(FunctionId function, Address address, std::span<const SourceFrame> frames) {
  profile_.has_addresses = true;
  Site result{function, {address, profile_.functions()[function].file, 0}};
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const Position position{address, profile_.files.intern(frame->file), frame->line};
    if (frame != frames.rbegin()) {
      const FunctionId inlined =
          profile_.intern(Function{profile_.names.intern(frame->function),
                                   profile_.functions()[function].object, position.file, function});
      const auto [entry, added] = inlining_ids_.try_emplace(
          InliningKey{result.inlining, inlined, result.position.file, result.position.line},
          inlinings_.size());
      if (added)
        inlinings_.push_back({result.inlining, Call{result.function, inlined, result.position, position}});
      result.function = inlined;
      result.inlining = entry->second;
    }
    result.position = position;
  }
  return result;
}

void PartBuilder::add_cost(const Site& site, CostSpan costs) {
  part_.add_self_cost(site.function, site.position, costs);
  if (site.inlining != kNone) add_costs(inlinings_[site.inlining].inclusive, costs);
  const Cost executions = cost_at(costs, 0);
  if (executions <= 0) return;
  // Inlined code has no entry point, so its lowest executed instruction stands for one.
  for (std::uint32_t id = site.inlining; id != kNone; id = inlinings_[id].outer) {
    Call& call = inlinings_[id].call;
    if (call.count == 0 || site.position.address < call.position.address) {
      call.position.address = call.target.address = site.position.address;
      call.count = executions;
    } else if (site.position.address == call.position.address) {
      call.count += executions;
    }
  }
}

void PartBuilder::add_call(const Site& site, const Site& target, Cost count, CostSpan inclusive) {
  // A real call enters a real function, even one whose first instruction is inlined code.
  Position entry = target.position;
  for (std::uint32_t id = target.inlining; id != kNone; id = inlinings_[id].outer) {
    entry = {entry.address, inlinings_[id].call.position.file, inlinings_[id].call.position.line};
  }
  part_.calls.push_back({site.function, profile_.real_function(target.function), site.position, entry, count,
                         part_.pool.add(inclusive)});
  if (site.inlining != kNone) add_costs(inlinings_[site.inlining].inclusive, inclusive);
}

void PartBuilder::add_jump(const Site& site, const Site& target, Cost executed, Cost taken,
                           bool conditional) {
  part_.jumps.push_back(
      {site.function, target.function, site.position, target.position, executed, taken, conditional});
}

Part PartBuilder::finish() {
  // An inlining comes after the one that holds it.
  for (auto inlining = inlinings_.rbegin(); inlining != inlinings_.rend(); ++inlining) {
    if (inlining->inclusive.empty()) continue;
    if (inlining->outer != kNone) add_costs(inlinings_[inlining->outer].inclusive, inlining->inclusive);
    inlining->call.count = std::max<Cost>(inlining->call.count, 1);
    inlining->call.costs = part_.pool.add(inlining->inclusive);
    part_.calls.push_back(inlining->call);
  }
  inlinings_.clear();
  inlining_ids_.clear();
  return std::exchange(part_, {});
}

}  // namespace mylna::profile
