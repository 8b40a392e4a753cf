#include "profile/home_files.h"

#include <unordered_map>

#include "profile/callgrind_names.h"

namespace mylna::profile {
namespace {

// Whether namesakes in two such files are likely to be two static functions.
bool keeps_namesakes_apart(std::string_view file, bool inlined) {
  return file.ends_with(".c") ||
         (!inlined && (file.ends_with(".cpp") || file.ends_with(".cc") || file.ends_with(".cxx")));
}

std::vector<std::size_t> records_by_function(const Profile& profile) {
  std::vector<std::size_t> records(profile.functions().size());
  for (const Part& part : profile.parts) {
    for (const SelfCost& cost : part.self_costs) ++records[cost.function];
    for (const Call& call : part.calls) ++records[call.caller];
  }
  return records;
}

}  // namespace

std::vector<FileId> home_files(const Profile& profile) {
  const std::vector<Function>& functions = profile.functions();
  std::vector<FileId> homes;
  NameTable names;
  std::unordered_map<Function, std::vector<FunctionId>, BytesHash> namesakes;
  for (FunctionId id = 0; id < functions.size(); ++id) {
    const Function& function = functions[id];
    homes.push_back(function.file);
    if (!function.inlined() && !profile.sampled()) continue;
    const std::uint32_t name = names.intern(without_recursion_level(profile.name_of(id)));
    namesakes[{.name = name, .object = function.object, .host = function.inlined() ? 0 : kNone}].push_back(
        id);
  }
  if (namesakes.empty()) return homes;

  const std::vector<std::size_t> records = records_by_function(profile);
  for (const auto& [key, group] : namesakes) {
    std::unordered_map<FileId, std::size_t> weights;
    for (const FunctionId id : group) weights[functions[id].file] += records[id];
    std::size_t separate_files = 0;
    FileId home = functions[group.front()].file;
    const auto rank = [&](FileId file) { return std::tuple(file != 0, weights.at(file), file); };
    for (const auto& [file, weight] : weights) {
      separate_files += keeps_namesakes_apart(profile.files[file], key.inlined());
      if (rank(file) > rank(home)) home = file;
    }
    if (separate_files > 1) continue;
    for (const FunctionId id : group) homes[id] = home;
  }
  return homes;
}

}  // namespace mylna::profile
