#include "ir/passes/passes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace mylna::ir {

std::vector<Pass> passes_without(std::span<const std::string> names) {
  constexpr std::array kPasses{Pass{"drop-repeated-checks", drop_repeated_checks},
                               Pass{"merge-checks", merge_checks}};
  std::vector<Pass> passes(kPasses.begin(), kPasses.end());
  for (const std::string& name : names) {
    const auto is_meant = [&name](const Pass& pass) { return name == pass.name || name == "all"; };
    if (std::ranges::none_of(kPasses, is_meant)) {
      std::string known;
      for (const Pass& pass : kPasses) known += fmt::format("{}, ", pass.name);
      throw Error(fmt::format("--disable-passes: '{}' is none of {}all", printable(name), known));
    }
    std::erase_if(passes, is_meant);
  }
  return passes;
}

}  // namespace mylna::ir
