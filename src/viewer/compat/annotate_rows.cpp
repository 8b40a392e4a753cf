#include "viewer/compat/annotate_rows.h"

#include <fmt/core.h>

#include <filesystem>

#include "profile/call_rules.h"
#include "profile/callgrind_names.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {

AnnotateRows::AnnotateRows(const profile::Profile& profile, const profile::CallGraph& graph)
    : profile_(profile) {
  std::error_code ignored;
  folder_ = std::filesystem::current_path(ignored).string() + "/";
  for (const std::string& name : profile::callgrind_names(profile)) name_of_.push_back(names_.intern(name));

  // The row in a function's own file stands for all of it in inclusive costs, as it does in calls.
  const auto own_row = [&](profile::FunctionId id) { return add_row(id, profile.functions()[id].file); };
  const auto add_inclusive = [&](profile::FunctionId id, std::size_t row, profile::CostSpan costs) {
    add_given(rows_[row].inclusive, costs);
    if (rows_[row].file == profile.functions()[id].file) return;
    const std::size_t whole = own_row(id);
    add_given(rows_[whole].inclusive, costs);
  };
  for (const profile::Part& part : profile.parts) {
    for (const profile::SelfCost& cost : part.self_costs) {
      const std::size_t row = add_row(cost.function, cost.position.file);
      add_given(rows_[row].self, part.pool[cost.costs]);
      add_inclusive(cost.function, row, part.pool[cost.costs]);
    }
    for (const profile::Call& call : part.calls) {
      const std::size_t caller = add_row(call.caller, call.position.file);
      const std::size_t callee = own_row(call.callee);
      if (call.caller != call.callee) add_inclusive(call.caller, caller, part.pool[call.costs]);
      AnnotateCall& sum = rows_[caller].callees[callee];
      sum.count = profile::saturating_sum(sum.count, call.count);
      add_given(sum.inclusive, part.pool[call.costs]);
    }
  }

  // Recursion counts its costs many times over; the call graph knows the true ones.
  std::vector<profile::Costs> ceilings(names_.size(), profile::Costs(profile.events.size()));
  for (profile::FunctionId id = 0; id < name_of_.size(); ++id) {
    if (graph.node_of[id] != profile::kNone)
      profile::add_costs(ceilings[name_of_[id]], graph.nodes[graph.node_of[id]].inclusive);
  }
  for (const auto& [key, row] : row_ids_) {
    profile::limit_costs(rows_[row].inclusive, ceilings[key >> 32]);
    profile::limit_costs(rows_[row].inclusive, graph.totals);
  }
  for (std::size_t caller = 0; caller < rows_.size(); ++caller) {
    for (auto& [callee, call] : rows_[caller].callees) {
      profile::limit_costs(call.inclusive, rows_[callee].inclusive);
      rows_[callee].callers[caller] = call;
    }
  }
}

std::map<profile::FileId, std::map<std::uint32_t, AnnotateLine>> AnnotateRows::lines(
    const std::vector<bool>& files) const {
  std::map<profile::FileId, std::map<std::uint32_t, AnnotateLine>> result;
  for (const profile::Part& part : profile_.parts) {
    for (const profile::SelfCost& cost : part.self_costs) {
      if (files[cost.position.file])
        add_given(result[cost.position.file][cost.position.line].self, part.pool[cost.costs]);
    }
    for (const profile::Call& call : part.calls) {
      if (!files[call.position.file]) continue;
      const std::size_t callee = row_ids_.at(key_of(call.callee, profile_.functions()[call.callee].file));
      AnnotateCall& sum = result[call.position.file][call.position.line].calls[callee];
      sum.count = profile::saturating_sum(sum.count, call.count);
      add_given(sum.inclusive, part.pool[call.costs]);
      profile::limit_costs(sum.inclusive, rows_[callee].inclusive);
    }
  }
  return result;
}

std::string_view AnnotateRows::file_name(profile::FileId file) const {
  const std::string_view path = profile_.files[file];
  return path.substr(folder_.size() > 1 && path.starts_with(folder_) ? folder_.size() : 0);
}

std::uint64_t AnnotateRows::key_of(profile::FunctionId function, profile::FileId file) const {
  return std::uint64_t{name_of_[function]} << 32 | file;
}

std::size_t AnnotateRows::add_row(profile::FunctionId id, profile::FileId file) {
  const auto [entry, added] = row_ids_.try_emplace(key_of(id, file), rows_.size());
  if (added) {
    const profile::Function& function = profile_.functions()[id];
    const bool has_object = profile_.objects.size() > 1 && function.file == file;
    rows_.push_back({printable(fmt::format("{}:{}", file_name(file), names_[name_of_[id]])),
                     has_object ? printable(fmt::format(" [{}]", profile_.objects[function.object])) : "",
                     file});
  }
  return entry->second;
}

void AnnotateRows::add_given(profile::Costs& sum, profile::CostSpan costs) const {
  // Cachegrind writes its zeros out.
  if (profile_.format == profile::Format::kCachegrind) sum.resize(profile_.events.size());
  profile::add_costs(sum, costs);
}

}  // namespace mylna::viewer
