#include "profile/strong_components.h"

#include <algorithm>

namespace mylna::profile {

// Tarjan's algorithm, with a stack of its own: a chain of calls can be as long as the file.
std::vector<std::vector<std::uint32_t>> strong_components(
    const std::vector<std::vector<std::uint32_t>>& successors) {
  constexpr std::uint32_t kUnvisited = 0;
  constexpr std::uint32_t kFinished = UINT32_MAX;
  struct Visit {
    std::uint32_t node;
    std::uint32_t order;  // the height of `open` with this node on top
    std::size_t next_successor;
  };
  std::vector<std::uint32_t> lowest(successors.size(), kUnvisited);
  std::vector<std::uint32_t> open;
  std::vector<Visit> path;
  std::vector<std::vector<std::uint32_t>> components;
  const auto enter = [&](std::uint32_t node) {
    open.push_back(node);
    lowest[node] = static_cast<std::uint32_t>(open.size());
    path.push_back({node, lowest[node], 0});
  };

  for (std::uint32_t root = 0; root < successors.size(); ++root) {
    if (lowest[root] == kUnvisited) enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.next_successor < successors[visit.node].size()) {
        const std::uint32_t next = successors[visit.node][visit.next_successor];
        if (lowest[next] == kUnvisited) {
          enter(next);
        } else {
          lowest[visit.node] = std::min(lowest[visit.node], lowest[next]);
          ++visit.next_successor;
        }
        continue;
      }
      if (lowest[visit.node] == visit.order) {
        const auto first = open.begin() + (visit.order - 1);
        for (auto member = first; member != open.end(); ++member) lowest[*member] = kFinished;
        if (open.end() - first > 1) components.emplace_back(first, open.end());
        open.erase(first, open.end());
      }
      path.pop_back();
    }
  }
  return components;
}

}  // namespace mylna::profile
