#include "base/range_set.h"

#include <algorithm>
#include <ext/pb_ds/assoc_container.hpp>
#include <ext/pb_ds/tree_policy.hpp>

namespace mylna {
namespace detail {

struct ByEnd {
  bool operator()(Range left, Range right) const { return left.end < right.end; }
};

// Each node knows the size of the largest range below it, so a search skips the subtrees that have no room.
template <class ConstNode, class Node, class Order, class Allocator>
struct KeepLargest {
  using metadata_type = std::uint64_t;

  void operator()(Node node, ConstNode none) const {
    std::uint64_t largest = (*node)->size();
    for (const ConstNode child : {ConstNode(node.get_l_child()), ConstNode(node.get_r_child())}) {
      if (child != none) largest = std::max(largest, child.get_metadata());
    }
    const_cast<std::uint64_t&>(node.get_metadata()) = largest;
  }
};

}  // namespace detail

struct RangeSet::Tree {
  using Ranges = __gnu_pbds::tree<Range, __gnu_pbds::null_type, detail::ByEnd, __gnu_pbds::rb_tree_tag,
                                  detail::KeepLargest>;
  struct Request {
    Range zone;
    std::uint64_t size, alignment;
    bool highest;
  };

  Ranges::const_iterator first_ending_after(Address address) const {
    return ranges.upper_bound({0, address});
  }

  std::optional<Address> fit(Ranges::node_const_iterator node, const Request& request) const {
    if (node == ranges.node_end() || node.get_metadata() < request.size) return std::nullopt;
    const Range own = **node;
    const auto side = [&](bool upper) -> std::optional<Address> {
      if (upper ? own.end >= request.zone.end : own.start <= request.zone.start) return std::nullopt;
      return fit(upper ? node.get_r_child() : node.get_l_child(), request);
    };
    if (const auto found = side(request.highest)) return found;
    if (const Range room = request.zone.clipped_to(own); !room.empty() && room.size() >= request.size) {
      const Address start = request.highest ? align_down(room.end - request.size, request.alignment)
                                            : align_up(room.start, request.alignment);
      if (room.contains(Range::sized(start, request.size))) return start;
    }
    return side(!request.highest);
  }

  Ranges ranges;
};

RangeSet::RangeSet() : tree_(std::make_unique<Tree>()) {}
RangeSet::RangeSet(RangeSet&& other) noexcept = default;
RangeSet& RangeSet::operator=(RangeSet&& other) noexcept = default;
RangeSet::~RangeSet() = default;

void RangeSet::add(Range range) {
  if (range.empty()) return;
  Tree::Ranges& ranges = tree_->ranges;
  for (auto next = ranges.lower_bound({0, range.start}); next != ranges.end() && next->start <= range.end;) {
    range = {std::min(range.start, next->start), std::max(range.end, next->end)};
    next = ranges.erase(next);
  }
  ranges.insert(range);
}

void RangeSet::remove(Range range) {
  if (range.empty()) return;
  Tree::Ranges& ranges = tree_->ranges;
  for (auto next = ranges.upper_bound({0, range.start}); next != ranges.end() && next->start < range.end;) {
    const Range cut = *next;
    next = ranges.erase(next);
    if (cut.start < range.start) ranges.insert({cut.start, range.start});
    if (cut.end > range.end) ranges.insert({range.end, cut.end});
  }
}

bool RangeSet::contains(Range range) const {
  const auto next = tree_->ranges.lower_bound({0, std::max(range.start, range.end)});
  return next != tree_->ranges.end() && next->start <= range.start;
}

std::vector<Range> RangeSet::ranges() const { return within({0, ~Address{0}}); }

std::vector<Range> RangeSet::within(Range zone) const {
  std::vector<Range> found;
  for (auto next = tree_->first_ending_after(zone.start);
       next != tree_->ranges.end() && next->start < zone.end; ++next)
    found.push_back(zone.clipped_to(*next));
  return found;
}

std::optional<Address> RangeSet::lowest_fit(Range zone, std::uint64_t size, std::uint64_t alignment) const {
  return tree_->fit(tree_->ranges.node_begin(), {zone, size, alignment, false});
}

std::optional<Address> RangeSet::highest_fit(Range zone, std::uint64_t size, std::uint64_t alignment) const {
  return tree_->fit(tree_->ranges.node_begin(), {zone, size, alignment, true});
}

}  // namespace mylna
