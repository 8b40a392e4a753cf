#include "profile/callgrind_names.h"

#include <fmt/core.h>

#include <unordered_set>

#include "profile/line_reader.h"

namespace mylna::profile {
namespace {

constexpr std::string_view kInlinedMark = " [inlined in ";

}  // namespace

std::vector<std::string> callgrind_names(const Profile& profile) {
  const std::vector<Function>& functions = profile.functions();
  // Static functions of several files may share a name, and their inlined callees must stay apart.
  std::vector<bool> needs_file(functions.size());
  std::unordered_set<std::uint64_t> seen;
  for (FunctionId id = 0; id < functions.size(); ++id) {
    const Function& function = functions[id];
    if (function.inlined()) continue;
    needs_file[id] = !seen.insert(std::uint64_t{function.object} << 32 | function.name).second;
  }

  std::vector<std::string> names;
  names.reserve(functions.size());
  for (const Function& function : functions) {
    std::string name(profile.names[function.name]);
    if (function.inlined()) {
      const std::string_view file = profile.files[functions[function.host].file];
      name += fmt::format("{}{}{}]", kInlinedMark, profile.name_of(function.host),
                          needs_file[function.host] ? fmt::format(" of {}", file) : "");
    }
    names.push_back(on_one_line(name));
  }
  return names;
}

void recognise_inlined_functions(Profile& profile) {
  const std::size_t count = profile.functions().size();
  std::vector<std::size_t> marks(count);
  std::vector<FunctionId> hosts(count, kNone);
  std::vector<FunctionId> pending;
  for (FunctionId id = 0; id < count; ++id) {
    const std::string_view name = profile.name_of(id);
    marks[id] = name.ends_with(']') ? name.find(kInlinedMark) : std::string_view::npos;
    if (marks[id] != std::string_view::npos) continue;
    hosts[id] = id;
    pending.push_back(id);
  }
  if (pending.size() == count) return;

  // The host is the real function that the chain of calls starts from; its name alone may be ambiguous.
  std::vector<std::vector<FunctionId>> inlined_callees(count);
  for (const Part& part : profile.parts) {
    for (const Call& call : part.calls) {
      if (hosts[call.callee] == kNone) inlined_callees[call.caller].push_back(call.callee);
    }
  }
  while (!pending.empty()) {
    const FunctionId caller = pending.back();
    pending.pop_back();
    for (const FunctionId callee : inlined_callees[caller]) {
      if (hosts[callee] != kNone) continue;
      hosts[callee] = hosts[caller];
      Function function = profile.functions()[callee];
      function.name = profile.names.intern(profile.name_of(callee).substr(0, marks[callee]));
      function.host = hosts[callee];
      profile.redefine(callee, function);
      pending.push_back(callee);
    }
  }
}

std::string_view without_recursion_level(std::string_view name) {
  const std::size_t mark = name.find_last_not_of("0123456789");
  const bool has_level =
      mark != std::string_view::npos && mark > 0 && mark + 1 < name.size() && name[mark] == '\'';
  return has_level ? name.substr(0, mark) : name;
}

}  // namespace mylna::profile
