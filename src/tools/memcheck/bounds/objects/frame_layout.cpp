#include "tools/memcheck/bounds/objects/frame_layout.h"

#include <bit>
#include <utility>

#include "tools/memcheck/bounds/analysis/function_code.h"
#include "x86/stack_effect.h"

namespace mylna::memcheck::bounds {
namespace {

using debuginfo::Variable;

constexpr std::uint16_t kCalleeSaved =
    1 << x86::kRbx | 1 << x86::kRbp | 1 << x86::kR12 | 1 << x86::kR13 | 1 << x86::kR14 | 1 << x86::kR15;

bool reads_canary(const x86::Instruction& instruction) {
  const x86::Operand* memory = instruction.memory_operand();
  return memory != nullptr && memory->segment == x86::Segment::kFs && memory->value == kCanaryOffset;
}

// Where the canary is stored, from rbp.
std::optional<std::int64_t> find_canary_slot(const std::vector<x86::Instruction>& code) {
  const auto load = std::ranges::find_if(code, reads_canary);
  if (code.end() - load < 2 || load->mnemonic != ZYDIS_MNEMONIC_MOV || load[1].mnemonic != ZYDIS_MNEMONIC_MOV)
    return std::nullopt;
  const x86::Operand &slot = load[1].operand[0], &value = load[1].operand[1];
  const bool is_store = slot.is_memory() && slot.is_based_on(x86::kRbp) && value.is_register() &&
                        value.reg == load->operand[0].reg;
  return is_store ? std::optional(slot.value) : std::nullopt;
}

// The store with which a large frame touches each of its pages.
bool probes_page(const x86::Instruction& instruction) {
  const x86::Operand* memory = instruction.memory_operand();
  return memory != nullptr && memory->is_based_on(x86::kRsp) && instruction.operand[1].is_immediate() &&
         instruction.operand[1].value == 0;
}

}  // namespace

// A wrong reading does no harm, since explains() then fails.
FrameLayout::FrameLayout(debuginfo::FunctionVariables function, Range code)
    : traits(function.traits), variables(std::move(function.variables)) {
  const std::vector<x86::Instruction> instructions = decode_code(code);
  grows_ = std::ranges::any_of(instructions, grows_frame);
  has_canary_ = std::ranges::any_of(instructions, reads_canary);
  canary_slot_ = find_canary_slot(instructions);
  std::uint16_t unsaved = kCalleeSaved;
  bool has_subtracted = false;
  for (const x86::Instruction& instruction : instructions) {
    using Kind = x86::StackEffect::Kind;
    const x86::StackEffect effect = x86::stack_effect(instruction);
    const x86::Operand &first = instruction.operand[0], &second = instruction.operand[1];
    if (instruction.flow != x86::Flow::kNext) {
      if (lower_bytes_ != 0 || alignment_ != 0) break;
    } else if (effect.kind == Kind::kConstant && effect.bytes < 0) {
      lower_bytes_ -= effect.bytes;
      has_subtracted = true;
      if (effect.bytes != -static_cast<int>(kPageSize)) break;
    } else if (has_subtracted) {
      if (!probes_page(instruction)) break;
    } else if (effect.kind == Kind::kPush) {
      const bool saves = first.is(x86::RegisterClass::kGpr) && (unsaved >> first.reg.index & 1) != 0;
      if (saves && alignment_ == 0 && saved_bytes_ == lower_bytes_) saved_bytes_ += effect.bytes;
      if (saves) unsaved &= ~(1 << first.reg.index);
      lower_bytes_ += effect.bytes;
    } else if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV && first.is(x86::kRbp) && second.is(x86::kRsp)) {
      rbp_distance_ = lower_bytes_;
      is_rbp_aligned_ = alignment_ != 0;
    } else if (instruction.mnemonic == ZYDIS_MNEMONIC_AND && first.is(x86::kRsp) && second.is_immediate() &&
               alignment_ == 0 && std::has_single_bit<std::uint64_t>(-second.value)) {
      alignment_ = -second.value;
      upper_bytes_ = std::exchange(lower_bytes_, 0);
    } else if (effect.kind != Kind::kNone) {
      break;
    }
  }
  grows_ &= rbp_distance_.has_value();
}

bool FrameLayout::explains(Address return_slot, Address sp) const {
  constexpr std::uint64_t kPushedArguments = 256;
  const Address expected = body_sp(return_slot);
  if (sp == expected) return true;
  // Without a frame pointer, only the equality shows that the prologue was read whole.
  return sp < expected && rbp_distance_ && (grows_ || expected - sp <= kPushedArguments) && !aligns_stack();
}

std::optional<Address> FrameLayout::address_of(Variable::Base base, std::int64_t offset,
                                               Address return_slot) const {
  switch (base) {
    case Variable::Base::kFrameAddress: return return_slot + sizeof(Address) + offset;
    case Variable::Base::kRsp:
      if (grows_) break;
      return body_sp(return_slot) + offset;
    case Variable::Base::kRbp:
      if (!rbp_distance_) break;
      return (is_rbp_aligned_ ? anchor(return_slot) : return_slot) - *rbp_distance_ + offset;
    case Variable::Base::kAbsolute: break;
  }
  return std::nullopt;
}

std::optional<Address> FrameLayout::canary(Address return_slot) const {
  return canary_slot_ ? address_of(Variable::Base::kRbp, *canary_slot_, return_slot) : std::nullopt;
}

std::optional<std::int64_t> FrameLayout::offset_from_rbp(const Variable& variable) const {
  if (!rbp_distance_ || aligns_stack() || variable.layout.length_varies) return std::nullopt;
  return address_of(variable.layout.base, variable.layout.offset, *rbp_distance_);
}

// Without optimisation clang shares nothing, and gcc only among large variables of inner blocks, unless it
// protects the stack.
bool FrameLayout::may_share_place(const Variable& variable) const {
  constexpr std::uint64_t kLeastShared = 32;
  if (!traits.is_unoptimised) return true;
  return traits.compiler == Compiler::kGcc &&
         (has_canary_ || (!variable.scope.empty() && variable.layout.size >= kLeastShared));
}

}  // namespace mylna::memcheck::bounds
