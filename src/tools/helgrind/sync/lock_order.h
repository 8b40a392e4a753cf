#pragma once

#include <map>
#include <mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "tools/helgrind/thread_state.h"

namespace mylna::helgrind {

// Which locks have been taken while which others were held. Thread-safe; it uses libraries.
class LockOrder {
 public:
  struct Nesting {
    HeldLock outer, inner;
    // The other locks that were held exclusively each time. One that a whole cycle has keeps it from a
    // deadlock.
    std::vector<std::uint32_t> gates;
  };

  // Returns a cycle that this has closed, if any: the new nesting, and then the way from its inner lock back
  // to its outer one.
  std::vector<Nesting> add(std::span<const HeldLock> held, const HeldLock& taken);
  void forget(std::uint32_t serial);

 private:
  struct Node {
    std::map<std::uint32_t, Nesting> inner;
    std::unordered_set<std::uint32_t> outer;
  };

  std::vector<Nesting> find_cycle(const Nesting& closing);

  std::mutex mutex_;
  std::unordered_map<std::uint32_t, Node> nodes_;  // by serial
};

}  // namespace mylna::helgrind
