#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "profile/profile.h"

namespace mylna::profile {
namespace {

std::string event_list(const Profile& profile) {
  std::string list;
  for (const Event& event : profile.events) list += (list.empty() ? "" : " ") + event.name;
  return list;
}

std::vector<std::uint32_t> intern_all(NameTable& into, const NameTable& other) {
  std::vector<std::uint32_t> ids(other.size());
  for (std::uint32_t id = 0; id < other.size(); ++id) ids[id] = into.intern(other[id]);
  return ids;
}

// Translates the numbers of one profile into those of another.
class Renumbering {
 public:
  Renumbering(Profile& into, const Profile& other) : files_(intern_all(into.files, other.files)) {
    for (const Event& event : other.events) {
      if (into.find_event(event.name) == kNone) into.events.push_back(event);
      events_.push_back(into.find_event(event.name));
    }
    if (into.events.size() > kMaxEvents)
      throw Error(fmt::format("more than the limit of {} events", kMaxEvents));
    event_count_ = into.events.size();

    const std::vector<ObjectId> objects = intern_all(into.objects, other.objects);
    for (const auto& [object, info] : other.object_info) into.object_info.emplace(objects[object], info);
    functions_.resize(other.functions().size());
    for (const bool inlined : {false, true}) {
      for (FunctionId id = 0; id < functions_.size(); ++id) {
        const Function& function = other.functions()[id];
        if (function.inlined() != inlined) continue;
        functions_[id] =
            into.intern(Function{into.names.intern(other.name_of(id)), objects[function.object],
                                 files_[function.file], inlined ? functions_[function.host] : kNone});
      }
    }
    for (StackFrame frame : other.stacks()) {
      if (frame.caller != kNone) frame.caller = stacks_[frame.caller];
      renumber(frame.function, frame.position);
      stacks_.push_back(into.intern(frame));
    }
  }

  void renumber(Part& part) const {
    CostPool pool;
    Costs costs;
    const auto move_costs = [&](CostRef& ref) {
      reorder(part.pool[ref], costs);
      ref = pool.add(costs);
    };
    for (SelfCost& cost : part.self_costs) {
      renumber(cost.function, cost.position);
      move_costs(cost.costs);
    }
    for (Call& call : part.calls) {
      renumber(call.caller, call.position);
      renumber(call.callee, call.target);
      move_costs(call.costs);
    }
    for (Jump& jump : part.jumps) {
      renumber(jump.function, jump.position);
      renumber(jump.target_function, jump.target);
    }
    for (Sample& sample : part.samples) {
      sample.stack = stacks_[sample.stack];
      move_costs(sample.costs);
    }
    part.pool = std::move(pool);
    for (Costs* sums : {&part.totals, &part.summary}) {
      if (sums->empty()) continue;
      reorder(*sums, costs);
      *sums = costs;
    }
  }

 private:
  void renumber(FunctionId& function, Position& position) const {
    function = functions_[function];
    position.file = files_[position.file];
  }

  void reorder(CostSpan costs, Costs& result) const {
    result.assign(event_count_, 0);
    for (std::size_t event = 0; event < costs.size(); ++event) result[events_[event]] = costs[event];
  }

  std::vector<FileId> files_;
  std::vector<std::size_t> events_;
  std::size_t event_count_ = 0;
  std::vector<FunctionId> functions_;
  std::vector<StackId> stacks_;
};

}  // namespace

void merge(Profile& into, Profile other) {
  if (into.events.empty() && into.parts.empty()) {
    into = std::move(other);
    return;
  }
  if (into.sampled() != other.sampled()) throw Error("samples and exact counts cannot be added up");
  // Samples of two clocks share the event "samples", but measure different things.
  const Event& main_event = other.events.at(other.default_event);
  if (into.sampled() ? into.find_event(main_event.name) == kNone
                     : std::none_of(other.events.begin(), other.events.end(), [&](const Event& event) {
                         return into.find_event(event.name) != kNone;
                       })) {
    throw Error(fmt::format("profiles of different events cannot be added up: '{}' and '{}'",
                            event_list(into), event_list(other)));
  }
  const Renumbering renumbering(into, other);
  for (Part& part : other.parts) {
    renumbering.renumber(part);
    into.parts.push_back(std::move(part));
  }
  for (std::string& note : other.notes) {
    if (std::count(into.notes.begin(), into.notes.end(), note) == 0) into.notes.push_back(std::move(note));
  }
  into.has_addresses |= other.has_addresses;
  if (other.format == Format::kCallgrind) into.format = Format::kCallgrind;
}

}  // namespace mylna::profile
