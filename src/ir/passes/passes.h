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

void drop_repeated_checks(Region& region);
void merge_checks(Region& region);

}  // namespace mylna::ir
