#include "sampler/frame_rule.h"

#include <dwarf.h>

#include <array>
#include <cstdlib>
#include <memory>

namespace mylna::sampler {
namespace {

using Word = std::optional<std::uint64_t>;

Word apply_binary(unsigned operation, std::uint64_t left, std::uint64_t right) {
  const auto order = static_cast<std::int64_t>(left) <=> static_cast<std::int64_t>(right);
  switch (operation) {
    case DW_OP_plus: return left + right;
    case DW_OP_minus: return left - right;
    case DW_OP_mul: return left * right;
    case DW_OP_and: return left & right;
    case DW_OP_or: return left | right;
    case DW_OP_xor: return left ^ right;
    case DW_OP_shl: return left << (right & 63);
    case DW_OP_shr: return left >> (right & 63);
    case DW_OP_eq: return left == right;
    case DW_OP_ne: return left != right;
    case DW_OP_lt: return std::is_lt(order);
    case DW_OP_le: return std::is_lteq(order);
    case DW_OP_gt: return std::is_gt(order);
    case DW_OP_ge: return std::is_gteq(order);
    default: return std::nullopt;
  }
}

// The straight-line expressions that compilers, linkers and hand-written assembly use for frames.
Word evaluate(std::span<const Dwarf_Op> expression, const Registers& registers, Word frame_address,
              StackMemory& memory) {
  std::array<std::uint64_t, 16> stack;
  std::size_t depth = 0;
  const auto pop = [&] { return depth > 0 ? Word(stack[--depth]) : std::nullopt; };
  const auto plus = [](Word base, std::uint64_t offset) {
    return base ? Word(*base + offset) : std::nullopt;
  };
  for (const Dwarf_Op& op : expression) {
    Word result;
    switch (op.atom) {
      case DW_OP_lit0 ... DW_OP_lit31: result = op.atom - DW_OP_lit0; break;
      case DW_OP_const1u ... DW_OP_consts: result = op.number; break;
      case DW_OP_breg0 ... DW_OP_breg31:
        result = plus(registers.get(op.atom - DW_OP_breg0), op.number);
        break;
      case DW_OP_bregx: result = plus(registers.get(op.number), op.number2); break;
      case DW_OP_regx: result = registers.get(op.number); break;
      case DW_OP_call_frame_cfa: result = frame_address; break;
      case DW_OP_plus_uconst: result = plus(pop(), op.number); break;
      case DW_OP_dup: result = depth > 0 ? Word(stack[depth - 1]) : std::nullopt; break;
      case DW_OP_drop: pop(); continue;
      case DW_OP_stack_value: continue;
      case DW_OP_deref:
        if (const Word address = pop()) result = memory.word_at(*address);
        break;
      default: {
        const Word right = pop();
        if (const Word left = pop()) result = apply_binary(op.atom, *left, right.value_or(0));
      }
    }
    if (!result || depth == stack.size()) return std::nullopt;
    stack[depth++] = *result;
  }
  return pop();
}

}  // namespace

std::optional<FrameRule> FrameRule::read(Dwarf_CFI* table, Address address) {
  Dwarf_Frame* frame = nullptr;
  if (table == nullptr || dwarf_cfi_addrframe(table, address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, std::free);

  FrameRule rule;
  Dwarf_Op* ops = nullptr;
  std::size_t count = 0;
  if (dwarf_frame_info(frame, nullptr, nullptr, &rule.signal_frame_) != Registers::kPc ||
      dwarf_frame_cfa(frame, &ops, &count) != 0) {
    return std::nullopt;
  }
  rule.frame_address_.assign(ops, ops + count);
  rule.outermost_ = true;
  for (unsigned number = 0; number < Registers::kCount; ++number) {
    std::array<Dwarf_Op, 3> room{};
    if (dwarf_frame_register(frame, static_cast<int>(number), room.data(), &ops, &count) != 0 || count == 0)
      continue;
    rule.saved_.push_back({number, {ops, ops + count}});
    if (number == Registers::kPc) rule.outermost_ = false;
  }
  return rule;
}

bool FrameRule::uses_frame_pointer() const {
  return frame_address_.size() == 1 && frame_address_[0].atom == DW_OP_bregx &&
         frame_address_[0].number == Registers::kFramePointer &&
         frame_address_[0].number2 == 2 * sizeof(Address);
}

std::optional<Registers> FrameRule::caller(const Registers& callee, StackMemory& memory) const {
  const Word frame_address = evaluate(frame_address_, callee, std::nullopt, memory);
  if (!frame_address) return std::nullopt;
  Registers result = callee;
  result.set(Registers::kStackPointer, frame_address);
  for (const auto& [number, location] : saved_) {
    Word value = evaluate(location, callee, frame_address, memory);
    const bool is_address = location.back().atom != DW_OP_stack_value && location.back().atom != DW_OP_regx;
    if (value && is_address) {
      // In an epilogue gcc's rules still name the slot of a register that was already popped.
      const bool popped = *value < callee.sp() && number != Registers::kPc;
      value = memory.word_at(*value);
      if (!value && popped) continue;
    }
    result.set(number, value);
  }
  if (!result.get(Registers::kPc) || !result.get(Registers::kStackPointer)) return std::nullopt;
  return result;
}

}  // namespace mylna::sampler
