#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/region.h"

namespace mylna::ir {

// A pass changes no verdict: any may be left out.
struct Pass {
  std::string_view name;
  void (*run)(Region&);
};

// In the order in which they run. A name may be "all". Throws Error for one that no pass has.
std::vector<Pass> passes_without(std::span<const std::string> names);

// What the translator does beyond the passes, and may leave out in the same way.
inline constexpr std::string_view kCloseLoops = "close-loops", kZeroRegister = "zero-register";
bool is_enabled(std::string_view name, std::span<const std::string> disabled);

void drop_repeated_checks(Region& region);
void merge_checks(Region& region);

}  // namespace mylna::ir
