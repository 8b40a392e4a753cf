#include "tools/helgrind/code/private_frames.h"

namespace mylna::helgrind {
namespace {

using x86::Instruction;

bool is_move(const Instruction& instruction, x86::Gpr to, x86::Gpr from) {
  return instruction.mnemonic == ZYDIS_MNEMONIC_MOV && instruction.operand[0].is(to) &&
         instruction.operand[1].is(from);
}

bool gives_address_away(const Instruction& instruction, const PrivateFrames::Frame& frame) {
  if (instruction.operand_count == 0 || instruction.operand[0].is(x86::kRsp)) return false;
  if (instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE) return false;
  for (const x86::Operand& operand : instruction.operands()) {
    const bool is_value =
        operand.kind == x86::Operand::Kind::kAddress || (operand.is_register() && operand.read);
    if (is_value && frame.holds(operand)) return true;
  }
  return false;
}

}  // namespace

PrivateFrames::Frame PrivateFrames::frame_at(Address pc) {
  const auto function = functions_.function_at(pc - bias_);
  if (!function) return {};
  const auto [known, is_new] = frames_.try_emplace(function->start);
  if (is_new) known->second = analyse(*function);
  return known->second;
}

PrivateFrames::Frame PrivateFrames::analyse(Range function) const {
  const std::span<const std::uint8_t> code = image_.contents_at(function.start);
  if (code.size() < function.size()) return {};
  Frame frame;
  int stack_changes = 0;
  Instruction instruction;
  for (Address pc = function.start; pc < function.end; pc = instruction.next()) {
    if (!x86::decode(code.subspan(pc - function.start), pc, instruction) ||
        instruction.flow == x86::Flow::kUnsupported)
      return frame;
    if (stack_changes == 1 && is_move(instruction, x86::kRbp, x86::kRsp)) {
      frame.has_frame_pointer = true;
      continue;
    }
    if (instruction.mnemonic == ZYDIS_MNEMONIC_PUSH || instruction.writes(x86::kRsp)) ++stack_changes;
    if (gives_address_away(instruction, frame)) return frame;
    // This is a cold part, which shares its frame with the function that it goes back to.
    if ((instruction.flow == x86::Flow::kJump || instruction.flow == x86::Flow::kBranch) &&
        !function.contains(instruction.target()) && stack_changes == 0) {
      const auto other = functions_.function_at(instruction.target());
      if (other && other->start != instruction.target()) return frame;
    }
  }
  frame.is_private = true;
  return frame;
}

}  // namespace mylna::helgrind
