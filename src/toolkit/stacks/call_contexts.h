#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "guest/thread.h"

namespace mylna::toolkit {

// Names the innermost frames of a stack. 0 is the empty stack.
using StackId = std::uint32_t;

// Interns stacks in amortised constant time, whatever their depth and number.
//
// A node stands for the last `depth` return addresses, and is found by their rolling hash. Every frame
// remembers its node until it is pushed again, so a capture visits only frames that are new since the last.
// Recursion of any depth adds no nodes once the window repeats. Thread-safe; lookups take no lock.
class CallContexts {
 public:
  // Past this many, a new stack is cut to its innermost frame.
  static constexpr StackId kMaxDeepNodes = 1U << 26;
  static constexpr StackId kMaxNodes = kMaxDeepNodes + (1U << 24);

  // With `most_nodes`, ids stay below it, and stacks are cut past half of it.
  explicit CallContexts(unsigned depth, StackId most_nodes = kMaxNodes);

  // The thread's callers. It uses Frame::tool_data. A new node needs the C++ library.
  StackId capture(guest::Thread& thread) {
    const guest::Frame& top = *thread.frame_top;
    return top.annotated() ? static_cast<StackId>(top.tool_data) : annotate(thread);
  }
  // The same if that takes no new node. It uses no library.
  std::optional<StackId> capture_known(guest::Thread& thread) const;
  // What capture() will give in a function that the thread is about to call.
  StackId capture_call(guest::Thread& thread, Address return_address);
  // `callers` with one more address on top. The result cannot be extended again.
  StackId with_top(StackId callers, Address pc);
  // The same if it exists, and otherwise 0. It uses no library.
  StackId find_with_top(StackId callers, Address pc) const;

  // The innermost first: addresses inside the calls, after that of with_top() if there is one.
  std::vector<Address> trace(StackId id) const;
  // The same a frame at a time. Frames beyond the depth may be those of another stack.
  Address top(StackId id) const { return nodes_[id].return_address - 1; }
  StackId callers(StackId id) const { return nodes_[id].parent; }
  std::size_t size() const { return count_; }

 private:
  StackId find(std::uint64_t hash) const;
  std::uint64_t top_hash(StackId callers, Address pc) const;

  struct Node {
    std::uint64_t hash;
    Address return_address;
    StackId parent;  // one of the stacks that it was met on, which all agree within the window
    std::array<std::atomic<StackId>, 3> recent_children;
  };
  // An entry is an id below the upper half of its node's scrambled hash, or 0. That half chooses its place,
  // so neither a search for a new stack nor the index's growth reads any node.
  using Index = std::vector<std::atomic<std::uint64_t>>;

  StackId annotate(guest::Thread& thread);
  std::uint64_t child_hash(StackId parent, Address return_address, Address leaving) const;
  StackId child(StackId parent, Address return_address, Address leaving);
  StackId intern(std::uint64_t hash, Address return_address, StackId parent);
  std::atomic<std::uint64_t>& slot(std::uint64_t hash) const;
  void grow_index();

  const unsigned depth_;
  const StackId most_nodes_, most_deep_nodes_;
  std::uint64_t leaving_weight_ = 1;
  Node* const nodes_;
  std::atomic<StackId> count_ = 1;
  std::atomic<Index*> index_;
  std::vector<std::unique_ptr<Index>> indexes_;  // a reader may still be in an outgrown one
  std::mutex mutex_;
};

}  // namespace mylna::toolkit
