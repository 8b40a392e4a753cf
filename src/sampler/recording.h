#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "sampler/code_object.h"
#include "sampler/unwinder.h"

namespace mylna::sampler {

struct ThreadLabel {
  pid_t process = 0;
  pid_t thread = 0;
  std::string name;
  std::string command;

  bool operator<(const ThreadLabel& other) const {
    return std::tie(process, thread, name, command) <
           std::tie(other.process, other.thread, other.name, other.command);
  }
};

// The samples of a run, as counts on a tree of stacks: it grows with distinct stacks, not with time.
class Recording {
 public:
  using StackId = std::uint32_t;
  static constexpr StackId kRoot = 0;
  // Later threads are told apart by name alone, or a thread for each request would fill the memory.
  static constexpr std::size_t kMaxThreads = 2000;

  struct Node {
    StackId caller = kRoot;
    CodeLocation location;

    bool operator==(const Node&) const = default;
  };
  using Counts = std::unordered_map<StackId, std::int64_t>;

  CodeObjects& objects() { return objects_; }
  // At address 0 it is the frame that stands for all of the kernel.
  const CodeObject& kernel() const { return kernel_; }
  StackId intern(const Stack& stack);
  void add(const ThreadLabel& thread, StackId stack, std::int64_t count);
  void add_lost(std::uint64_t count) { lost_ += count; }

  const std::vector<Node>& nodes() const { return nodes_; }
  const std::map<ThreadLabel, Counts>& counts() const { return counts_; }
  std::uint64_t lost() const { return lost_; }
  std::int64_t total() const {
    return total(Stack::End::kWhole) + total(Stack::End::kCut) + total(Stack::End::kBroken);
  }
  std::int64_t total(Stack::End end) const { return totals_.at(static_cast<std::size_t>(end)); }

 private:
  struct NodeHash {
    std::size_t operator()(const Node& node) const {
      return (node.location.address * 0x9e3779b97f4a7c15 + node.caller) ^ address_of(node.location.object);
    }
  };
  StackId child(StackId caller, CodeLocation location, Stack::End end);

  CodeObjects objects_;
  // These stand in stacks as frames of their own.
  CodeObject kernel_{"[kernel]", 0};
  CodeObject cut_{"[stack cut here]", 0};
  CodeObject broken_{"[unknown callers]", 0};

  std::vector<Node> nodes_{Node()};
  std::vector<Stack::End> ends_{Stack::End::kWhole};
  std::unordered_map<Node, StackId, NodeHash> ids_;
  std::map<ThreadLabel, Counts> counts_;
  std::array<std::int64_t, 3> totals_{};
  std::uint64_t lost_ = 0;
};

}  // namespace mylna::sampler
