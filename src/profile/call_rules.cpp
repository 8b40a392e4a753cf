#include "profile/call_rules.h"

#include "profile/callgrind_names.h"

namespace mylna::profile {

CallRules::CallRules(const Profile& profile, const CallGraph& graph)
    : profile_(profile), graph_(graph), nested_(profile.functions().size()) {
  for (FunctionId id = 0; id < nested_.size(); ++id) {
    const std::string_view name = profile.name_of(profile.real_function(id));
    nested_[id] = without_recursion_level(name).size() != name.size();
  }
}

std::vector<StackCost> costs_by_stack(const Profile& profile, const View& view) {
  std::vector<StackCost> stacks;
  std::vector<std::uint32_t> indices(profile.stacks().size(), kNone);
  for (std::size_t i = 0; i < profile.parts.size(); ++i) {
    if (!view.includes(i)) continue;
    for (const Sample& sample : profile.parts[i].samples) {
      if (indices[sample.stack] == kNone) {
        indices[sample.stack] = static_cast<std::uint32_t>(stacks.size());
        stacks.push_back({sample.stack, Costs(profile.events.size())});
      }
      add_costs(stacks[indices[sample.stack]].costs, profile.parts[i].pool[sample.costs]);
    }
  }
  return stacks;
}

}  // namespace mylna::profile
