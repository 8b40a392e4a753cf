#include "ir/passes/passes.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace mylna::ir {

bool is_enabled(std::string_view name, std::span<const std::string> disabled) {
  return std::ranges::none_of(disabled,
                              [name](const std::string& each) { return each == name || each == "all"; });
}

std::vector<Pass> passes_without(std::span<const std::string> names) {
  std::vector passes{Pass{"drop-repeated-checks", drop_repeated_checks}, Pass{"merge-checks", merge_checks}};
  std::vector<std::string_view> known;
  for (const Pass& pass : passes) known.emplace_back(pass.name);
  known.insert(known.end(), {kCloseLoops, kZeroRegister});
  for (const std::string& name : names) {
    if (name != "all" && std::ranges::find(known, name) == known.end())
      throw Error(
          fmt::format("--disable-passes: '{}' is none of {}, all", printable(name), fmt::join(known, ", ")));
  }
  std::erase_if(passes, [names](const Pass& pass) { return !is_enabled(pass.name, names); });
  return passes;
}

}  // namespace mylna::ir
