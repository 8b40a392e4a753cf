#include "tools/helgrind/sync/lock_order.h"

#include <algorithm>
#include <deque>

namespace mylna::helgrind {
namespace {

// With more held at once, the outer ones are reached through these.
constexpr std::size_t kMostOuterLocks = 8;

bool keep_common(std::vector<std::uint32_t>& gates, const std::vector<std::uint32_t>& others) {
  return std::erase_if(gates, [&](std::uint32_t gate) { return std::ranges::count(others, gate) == 0; }) != 0;
}

// Whether the thread of `first` would wait for the lock that the thread of `next` holds. Readers would not.
bool waits_for(const LockOrder::Nesting& first, const LockOrder::Nesting& next) {
  return first.inner.is_exclusive || next.outer.is_exclusive;
}

}  // namespace

std::vector<LockOrder::Nesting> LockOrder::add(std::span<const HeldLock> held, const HeldLock& taken) {
  const std::lock_guard lock(mutex_);
  std::vector<Nesting> cycle;
  for (const HeldLock& outer : held.last(std::min(held.size(), kMostOuterLocks))) {
    // Readers do not wait for each other.
    if (outer.serial == taken.serial || (!outer.is_exclusive && !taken.is_exclusive)) continue;
    Nesting nesting{outer, taken};
    for (const HeldLock& gate : held.first(std::min(held.size(), kMostOuterLocks))) {
      if (gate.is_exclusive && gate.serial != outer.serial) nesting.gates.push_back(gate.serial);
    }
    const auto [known, is_new] = nodes_[outer.serial].inner.try_emplace(taken.serial, nesting);
    const Nesting before = {known->second.outer, known->second.inner};
    const bool is_stricter = (outer.is_exclusive && !before.outer.is_exclusive) ||
                             (taken.is_exclusive && !before.inner.is_exclusive);
    if (!is_new && !keep_common(known->second.gates, nesting.gates) && !is_stricter) continue;
    known->second = {outer, taken, known->second.gates};
    known->second.outer.is_exclusive |= before.outer.is_exclusive;
    known->second.inner.is_exclusive |= before.inner.is_exclusive;
    nodes_[taken.serial].outer.insert(outer.serial);
    if (cycle.empty()) cycle = find_cycle(known->second);
  }
  return cycle;
}

// Breadth first, for the shortest.
std::vector<LockOrder::Nesting> LockOrder::find_cycle(const Nesting& closing) {
  const std::uint32_t start = closing.inner.serial, goal = closing.outer.serial;
  if (nodes_[goal].outer.empty()) return {};
  std::unordered_map<std::uint32_t, const Nesting*> reached_by{{start, nullptr}};
  for (std::deque<std::uint32_t> queue{start}; !queue.empty() && !reached_by.contains(goal);
       queue.pop_front()) {
    for (const auto& [serial, nesting] : nodes_[queue.front()].inner) {
      // A way through a gate of the new nesting is a cycle of that gate's own.
      if (std::ranges::count(closing.gates, serial) != 0) continue;
      const Nesting* const before = reached_by[queue.front()];
      if (!waits_for(before != nullptr ? *before : closing, nesting) ||
          (serial == goal && !waits_for(nesting, closing)))
        continue;
      if (reached_by.emplace(serial, &nesting).second) queue.push_back(serial);
    }
  }
  if (!reached_by.contains(goal)) return {};
  std::vector<Nesting> cycle;
  std::vector<std::uint32_t> gates = closing.gates;
  for (const Nesting* step = reached_by[goal]; step != nullptr; step = reached_by[step->outer.serial]) {
    cycle.push_back(*step);
    keep_common(gates, step->gates);
  }
  if (!gates.empty()) return {};
  cycle.push_back(closing);
  std::ranges::reverse(cycle);
  return cycle;
}

void LockOrder::forget(std::uint32_t serial) {
  const std::lock_guard lock(mutex_);
  const auto node = nodes_.extract(serial);
  if (!node) return;
  for (const auto& [inner, nesting] : node.mapped().inner) nodes_[inner].outer.erase(serial);
  for (const std::uint32_t outer : node.mapped().outer) nodes_[outer].inner.erase(serial);
}

}  // namespace mylna::helgrind
