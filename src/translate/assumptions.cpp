#include "translate/assumptions.h"

#include <algorithm>
#include <utility>

namespace mylna::translate {

void Assumptions::add(Range relied_on, Range code) {
  const Entry entry{relied_on, code};
  if (std::exchange(latest_, entry) == entry) return;
  const auto [first, last] = by_start_.equal_range(relied_on.start);
  if (std::any_of(first, last, [&entry](const auto& known) { return known.second == entry; })) return;
  by_start_.emplace(relied_on.start, entry);
  longest_ = std::max(longest_, relied_on.size());
}

std::vector<Range> Assumptions::take_dependents(Range changed) {
  std::vector<Range> dependents;
  latest_ = {};
  auto each = by_start_.lower_bound(changed.start - std::min(changed.start, longest_));
  while (each != by_start_.end() && each->first < changed.end) {
    const bool is_hit = each->second.relied_on.overlaps(changed);
    if (is_hit) dependents.push_back(each->second.code);
    each = is_hit ? by_start_.erase(each) : std::next(each);
  }
  return dependents;
}

}  // namespace mylna::translate
