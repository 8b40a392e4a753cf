#include "profile/profile.h"

#include <algorithm>

#include "base/error.h"

namespace mylna::profile {

CostRef CostPool::add(CostSpan costs) {
  while (!costs.empty() && costs.back() == 0) costs = costs.first(costs.size() - 1);
  if (values_.size() + costs.size() > UINT32_MAX) throw Error("a part of the profile has over 2^32 costs");
  const CostRef ref{static_cast<std::uint32_t>(values_.size()), static_cast<std::uint32_t>(costs.size())};
  for (const Cost cost : costs) values_.push_back(cost);
  return ref;
}

std::uint32_t NameTable::intern(std::string_view name) {
  if (name.empty()) return 0;
  if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
  const std::uint32_t id = size();
  ids_.emplace(names_.emplace_back(name), id);
  return id;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

void Part::add_self_cost(FunctionId function, Position position, CostSpan costs) {
  self_costs.push_back({function, position, pool.add(costs)});
  add_costs(totals, costs);
}

FunctionId Profile::intern(const Function& function) {
  const auto [entry, added] = function_ids_.try_emplace(function, functions_.size());
  if (added) functions_.push_back(function);
  return entry->second;
}

FunctionId Profile::intern_function(std::string_view object, std::string_view file, std::string_view name) {
  return intern(Function{names.intern(name), objects.intern(object), files.intern(file)});
}

void Profile::redefine(FunctionId id, const Function& function) {
  function_ids_.erase(functions_[id]);
  function_ids_.emplace(function, id);
  functions_[id] = function;
}

StackId Profile::intern(const StackFrame& frame) {
  const auto [entry, added] = stack_ids_.try_emplace(frame, stacks_.size());
  if (added) stacks_.push_back(frame);
  return entry->second;
}

std::size_t Profile::find_event(std::string_view name) const {
  const auto found =
      std::find_if(events.begin(), events.end(), [&](const Event& event) { return event.name == name; });
  return found == events.end() ? kNone : static_cast<std::size_t>(found - events.begin());
}

Costs Profile::totals() const {
  Costs sum(events.size());
  for (const Part& part : parts) add_costs(sum, part.totals);
  return sum;
}

}  // namespace mylna::profile
