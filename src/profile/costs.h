#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace mylna::profile {

using Cost = std::int64_t;

// One cost for each event, in the profile's order. Trailing zeros may be left out.
using CostSpan = std::span<const Cost>;
using Costs = std::vector<Cost>;

inline Cost cost_at(CostSpan costs, std::size_t event) { return event < costs.size() ? costs[event] : 0; }

// Sums saturate: the inclusive costs of deep recursion can pass 2^63.
inline Cost saturating_sum(Cost a, Cost b) {
  Cost sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) return b > 0 ? INT64_MAX : -INT64_MAX;
  return sum;
}

inline void add_costs(Costs& sum, CostSpan costs) {
  if (sum.size() < costs.size()) sum.resize(costs.size());
  for (std::size_t i = 0; i < costs.size(); ++i) sum[i] = saturating_sum(sum[i], costs[i]);
}

// Where a record's costs lie in its part's pool.
struct CostRef {
  std::uint32_t first = 0;
  std::uint32_t size = 0;
};

// The costs of many records, without their trailing zeros, in one allocation.
class CostPool {
 public:
  CostRef add(CostSpan costs);
  CostSpan operator[](CostRef ref) const { return {values_.data() + ref.first, ref.size}; }

 private:
  Costs values_;
};

}  // namespace mylna::profile
