#include "ir/region.h"

#include <algorithm>
#include <bit>

#include "guest/borrowing.h"
#include "x86/stack_effect.h"

namespace mylna::ir {

void Region::reset(std::span<const x86::Instruction> instructions, tool::Version version,
                   Surroundings* surroundings) {
  surroundings_ = surroundings;
  instructions_ = instructions;
  version_ = version;
  blocks_.assign(1, instructions);
  nodes_.assign(instructions.size(), {});
  operations_.resize(1);
  targets_.resize(1);
  assumptions_.clear();
  if (!replacements_.empty()) replacements_.clear();
  preheader_ = {};
  is_closed_loop_ = false;
  is_storable_ = true;
  held_.reset();
}

void Region::add_edge(const x86::Instruction& branch, const x86::Instruction& target) {
  node(branch).target = static_cast<std::int16_t>(&target - instructions_.data());
  node(target).is_join = true;
}

void Region::close_loop() {
  add_edge(instructions_.back(), instructions_.front());
  is_closed_loop_ = true;
}

std::optional<Value> Region::hold() {
  // The back end needs the lower ones for itself.
  unsigned free = 0xFF00 & ~guest::borrowed_registers();
  for (const x86::Instruction& instruction : instructions_) {
    free &= ~instruction.gprs_used();
    if (x86::stack_effect(instruction).kind == x86::StackEffect::Kind::kAnywhere) return std::nullopt;
  }
  if (!is_closed_loop_ || free == 0) return std::nullopt;
  held_ = x86::Gpr(std::bit_width(free) - 1);
  return register_value(kHeld);
}

void Region::assume_unchanged(Range range) {
  if (std::ranges::find(assumptions_, range) == assumptions_.end()) assumptions_.push_back(range);
}

}  // namespace mylna::ir
