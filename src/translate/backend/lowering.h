#pragma once

#include <vector>

#include "translate/backend/block_emitter.h"

namespace mylna::translate {

// Turns a tool's operations into host code. It gives temporaries their registers, saves the flags where they
// are live, and brings the paths to a label into one scratch state: that of the first to get there.
class Lowering {
 public:
  enum Side : std::uint8_t { kBefore, kAfter };

  Lowering(BlockEmitter& out, const ir::Region& region);

  // If the region begins with a guard, emits it and returns its bits.
  std::uint64_t lower_first_guard();
  // Before a closed loop: moves aside once what every round would.
  void prepare_loop();
  // The code at one side of the instruction with this index.
  void lower(const ir::Code& code, std::size_t index, Side side);

 private:
  using Operation = ir::Operation;
  using Place = x86::Place;

  // Beyond a tool's temporaries: copies of what the borrowed registers stand for or displace, and a sum.
  static constexpr int kWordCopy = ir::kFirstTemporary + ir::kMaxTemporaries, kFrameCopy = kWordCopy + 1,
                       kSum = kWordCopy + 2;

  struct LabelState {
    x86::HostCode position = nullptr;
    x86::HostCode last_jump = nullptr;  // until then; each displacement leads to the one before
    LazyCode* lazy = nullptr;
    Scratch scratch;
    bool is_reached = false;
  };

  void start(const ir::Code& code, std::size_t index, Side side);
  void lower_list(std::uint32_t first);
  void lower_operation(const Operation& operation);
  void lower_move(const Operation& operation);
  void lower_arithmetic(x86::Arithmetic arithmetic, const Operation& operation);
  void add(const Place& to, const ir::Value& amount);
  void lower_test(const Operation& operation, x86::Condition condition);

  // In lowering_labels.cpp.
  LabelState& state_of(ir::Label label) { return labels_[static_cast<int>(label)]; }
  bool is_ready_for(ir::Label label);
  void branch(x86::Condition condition, ir::Label label);
  void bind(ir::Label label);
  void lower_rare_code();

  // In lowering_registers.cpp.
  bool keeps_flags() { return !out_.scratch().flags && out_.flags_live_at(index_ + side_); }
  void take_flags() {
    if (keeps_flags()) out_.save_flags();
  }
  std::optional<Place> home_in_memory(int number) const;
  x86::Gpr register_of(int number);
  x86::Gpr define(int number);
  x86::Gpr choose_register();
  Place place_of(const ir::Value& value);
  Place destination_of(const ir::Value& value);
  // In a register, if `other` is in memory.
  Place source_of(const ir::Value& value, const Place& other);

  // In lowering_shadow.cpp.
  void lower_probe(const Operation& operation);
  bool is_worth_a_vector(std::size_t first, int least_bytes) const;
  void lower_fill(const Operation& operation);
  bool has_zero_register() const;
  void compare_with_zero(const Place& memory);
  void store_constant(const Place& memory, std::int64_t value);

  BlockEmitter& out_;
  x86::Emitter& code_;
  const ir::Region& region_;
  std::vector<LabelState>& labels_;
  std::vector<ir::Label>& rare_labels_;  // out of line or lazy, and reached
  const int segment_bias_;
  const Operation* first_guard_ = nullptr;

  // Of the code at hand.
  std::size_t index_ = 0;
  Side side_ = kBefore;
  bool is_reachable_ = true, may_call_ = false;
  std::uint16_t named_ = 0, taken_ = 0, dead_ = 0;
  std::array<std::int8_t, kSum + 1 - ir::kFirstTemporary> registers_{};  // -1 until it is set
};

}  // namespace mylna::translate
