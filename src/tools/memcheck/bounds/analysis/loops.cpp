// A loop is a strongly connected part of the graph, and its inner loops are those of the rest once its ways
// in are taken out.

#include <algorithm>
#include <numeric>
#include <utility>

#include "tools/memcheck/bounds/analysis/function_code.h"

namespace mylna::memcheck::bounds {
namespace {

using BlockList = std::vector<std::uint32_t>;

class LoopFinder {
 public:
  explicit LoopFinder(const FunctionCode& function) : blocks_(function.blocks), mark_(blocks_.size()) {}

  // Returns the blocks that are in none of the loops.
  BlockList find_in(const BlockList& blocks, int depth) {
    constexpr int kDeepestNest = 12;
    BlockList loose;
    for (BlockList& part : components_of(blocks)) {
      const BlockList& next = blocks_[part.front()].successors;
      if (part.size() == 1 && std::ranges::count(next, part.front()) == 0) {
        loose.push_back(part.front());
      } else if (depth < kDeepestNest) {
        add_loop(part, depth);
      }
    }
    return loose;
  }

  std::vector<FunctionCode::Loop> loops;

 private:
  void add_loop(BlockList& part, int depth) {
    std::ranges::sort(part);
    if (depth == 0) nest_ = part.front();
    BlockList entries, rest;
    for (const std::uint32_t block : part) {
      const auto is_outside = [&part](std::uint32_t other) {
        return !std::ranges::binary_search(part, other);
      };
      const bool is_entered =
          blocks_[block].is_entry || std::ranges::any_of(blocks_[block].predecessors, is_outside);
      (is_entered ? entries : rest).push_back(block);
    }
    if (entries.empty()) return;
    BlockList own = find_in(rest, depth + 1);
    const std::uint32_t header = entries.front();
    if (entries.size() != 1 || blocks_[header].is_entry) return;
    own.push_back(header);
    std::rotate(part.begin(), std::ranges::find(part, header), part.end());
    loops.push_back({std::move(part), std::move(own), nest_});
  }

  // Kosaraju's two searches, without recursion.
  std::vector<BlockList> components_of(const BlockList& blocks) {
    const std::uint32_t unseen = next_mark_++, seen = next_mark_++;
    for (const std::uint32_t block : blocks) mark_[block] = unseen;
    BlockList finished;
    std::vector<std::pair<std::uint32_t, std::size_t>> path;
    for (const std::uint32_t root : blocks) {
      if (std::exchange(mark_[root], seen) == unseen) path.emplace_back(root, 0);
      while (!path.empty()) {
        auto& [block, edge] = path.back();
        if (edge == blocks_[block].successors.size()) {
          finished.push_back(block);
          path.pop_back();
        } else if (const std::uint32_t next = blocks_[block].successors[edge++]; mark_[next] == unseen) {
          mark_[next] = seen;
          path.emplace_back(next, 0);
        }
      }
    }
    std::vector<BlockList> components;
    for (auto root = finished.rbegin(); root != finished.rend(); ++root) {
      if (std::exchange(mark_[*root], 0) != seen) continue;
      BlockList& part = components.emplace_back(1, *root);
      for (std::size_t done = 0; done < part.size(); ++done) {
        for (const std::uint32_t previous : blocks_[part[done]].predecessors) {
          if (mark_[previous] != seen) continue;
          mark_[previous] = 0;
          part.push_back(previous);
        }
      }
    }
    return components;
  }

  const std::vector<FunctionCode::Block>& blocks_;
  std::vector<std::uint32_t> mark_;
  std::uint32_t next_mark_ = 1;
  std::uint32_t nest_ = 0;
};

}  // namespace

std::vector<FunctionCode::Loop> FunctionCode::loops() const {
  BlockList all(blocks.size());
  std::iota(all.begin(), all.end(), 0);
  const auto goes_back = [this](std::uint32_t block) {
    return std::ranges::any_of(blocks[block].successors,
                               [block](std::uint32_t next) { return next <= block; });
  };
  if (std::ranges::none_of(all, goes_back)) return {};
  LoopFinder finder(*this);
  finder.find_in(all, 0);
  return std::move(finder.loops);
}

}  // namespace mylna::memcheck::bounds
