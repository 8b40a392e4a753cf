#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "base/arena.h"
#include "ir/sequence.h"
#include "x86/replay.h"

namespace mylna::ir {

// Guest instructions in a row. It is entered at the top, and may be left at each conditional branch.
using Block = std::span<const x86::Instruction>;

// What a region asks of the translator on a tool's behalf.
class Surroundings {
 public:
  virtual std::optional<Address> expected_target(const x86::Instruction& branch) const = 0;
  virtual bool are_flags_live_after(const x86::Instruction& instruction) = 0;
  virtual x86::Replay make_replay(const x86::Instruction& instruction) = 0;

 protected:
  ~Surroundings() = default;
};

// The unit of translation: a small control-flow graph of guest instructions, which stay opaque, with a tool's
// operations between them.
class Region {
 public:
  // An instruction's place in the graph.
  struct Node {
    static constexpr std::int16_t kOutside = -1;

    Code before, after;
    std::int16_t target = kOutside;  // the instruction that its direct branch leads to
    bool is_join = false;            // a branch within the region leads here
    Generator when_taken = nullptr;
    const x86::Instruction* replacement = nullptr;
  };

  explicit Region(Arena& records) : records_(records) {}

  // For tools.

  std::span<const x86::Instruction> instructions() const { return instructions_; }
  std::span<const Block> blocks() const { return blocks_; }
  tool::Version version() const { return version_; }

  Sequence before(const x86::Instruction& instruction) { return {*this, node(instruction).before}; }
  // Only for one that falls through. After a conditional branch, it runs if the branch is not taken.
  Sequence after(const x86::Instruction& instruction) { return {*this, node(instruction).after}; }
  // Lazy code on the way from a conditional branch to its target.
  template <auto kGenerator>
  void when_taken(const x86::Instruction& branch) {
    node(branch).when_taken = Sequence::as_generator<kGenerator>;
  }
  // Another call or jump takes its place.
  void replace(const x86::Instruction& branch, const x86::Instruction& other) {
    node(branch).replacement = &replacements_.emplace_back(other);
  }

  // Whether the region is one loop that has no other exit, and is sure to end soon.
  bool is_closed_loop() const { return is_closed_loop_; }
  // Code that runs once, before such a loop.
  Sequence preheader() { return {*this, preheader_}; }
  // A temporary that lasts from the preheader to the code after such a loop, which then must make no call.
  // Nothing if the loop leaves no register free.
  std::optional<Value> hold();

  // The translation is retired when the mapping or the contents of this memory change.
  void assume_unchanged(Range range);
  // A copy that lives as long as the translation. That can be stored for a later run only if the type says so
  // with a kIsStorable, and then holds no pointer but to other such copies.
  template <class T>
  T* keep(const T& value) {
    is_storable_ &= std::is_same_v<T, x86::Instruction> || requires { requires T::kIsStorable; };
    return records_.make(value);
  }
  // Where an indirect branch through a slot is going to go, as far as is known.
  std::optional<Address> expected_target(const x86::Instruction& branch) const {
    return surroundings_->expected_target(branch);
  }
  // For one that falls through: whether any arithmetic flag may be read before it is written.
  bool are_flags_live_after(const x86::Instruction& instruction) {
    return surroundings_->are_flags_live_after(instruction);
  }
  x86::Replay make_replay(const x86::Instruction& instruction) {
    return surroundings_->make_replay(instruction);
  }

  // For the translator, the passes and the back end.

  // Starts anew, with one block.
  void reset(std::span<const x86::Instruction> instructions, tool::Version version,
             Surroundings* surroundings);
  void add_edge(const x86::Instruction& branch, const x86::Instruction& target);
  void close_loop();

  Node& node(const x86::Instruction& instruction) { return nodes_[&instruction - instructions_.data()]; }
  const Node& node(const x86::Instruction& instruction) const {
    return nodes_[&instruction - instructions_.data()];
  }
  const Code& preheader_code() const { return preheader_; }
  const Target& target(Label label) const { return targets_[static_cast<int>(label)]; }
  std::span<const Operation> operations() const { return operations_; }
  bool has_operations() const { return operations_.size() > 1; }
  std::size_t label_count() const { return targets_.size(); }
  std::optional<x86::Gpr> held_register() const { return held_; }
  // Whether it refers to nothing that exists in this run alone.
  bool is_storable() const { return is_storable_; }
  std::span<const Range> assumptions() const { return assumptions_; }

  Operation& operation(std::uint32_t index) { return operations_[index]; }
  const Operation& operation(std::uint32_t index) const { return operations_[index]; }
  // Calls `visit(operation)` for each that has not been dropped.
  template <class Visit>
  void for_each(const List& list, Visit&& visit) {
    for (std::uint32_t index = list.first; index != 0; index = operations_[index].next) {
      if (operations_[index].opcode != Opcode::kNothing) visit(operations_[index]);
    }
  }
  template <class Visit>
  void for_each(const List& list, Visit&& visit) const {
    const_cast<Region*>(this)->for_each(list, [&](const Operation& each) { visit(each); });
  }

 private:
  friend class Sequence;

  Arena& records_;
  Surroundings* surroundings_ = nullptr;
  std::span<const x86::Instruction> instructions_;
  tool::Version version_ = tool::Version::kMain;
  std::vector<Block> blocks_;
  std::vector<Node> nodes_;
  std::vector<Operation> operations_;  // the first is unused, here and in the next
  std::vector<Target> targets_;
  std::vector<Range> assumptions_;
  std::deque<x86::Instruction> replacements_;
  Code preheader_;
  bool is_closed_loop_ = false;
  bool is_storable_ = true;
  std::optional<x86::Gpr> held_;
};

}  // namespace mylna::ir
