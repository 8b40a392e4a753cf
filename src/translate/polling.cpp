#include "translate/polling.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

namespace mylna::translate {
namespace {

using x86::Flow;
using x86::Instruction;
using Instructions = std::span<const Instruction>;

// Every cycle in the guest's code has one of these.
bool may_lead_back(const Instruction& instruction) {
  if (instruction.is_indirect_branch()) return true;
  return (instruction.is_conditional_branch() || instruction.flow == Flow::kJump ||
          instruction.flow == Flow::kCall) &&
         instruction.target() <= instruction.pc;
}

// What one round adds to the register, if that is a constant.
std::optional<std::int64_t> step_of(x86::Register used, Instructions loop) {
  std::int64_t step = 0;
  if (!used) return step;
  if (used.type != x86::RegisterClass::kGpr || used.is(x86::kRsp)) return std::nullopt;
  for (const Instruction& each : loop) {
    if (!each.writes(x86::Gpr(used.index))) continue;
    const bool adds = each.mnemonic == ZYDIS_MNEMONIC_ADD;
    if ((!adds && each.mnemonic != ZYDIS_MNEMONIC_SUB) || each.operand_size != 8 ||
        !each.operand[1].is_immediate())
      return std::nullopt;
    step += adds ? each.operand[1].value : -each.operand[1].value;
  }
  return step;
}

}  // namespace

bool is_sweep(Instructions block) {
  constexpr std::int64_t kLeastStride = 8, kLargestStride = kPageSize;
  constexpr std::size_t kLongestBody = 32;
  if (block.back().flow != Flow::kBranch || block.back().target() != block.front().pc) return false;
  const Instructions body = block.first(block.size() - 1);
  const auto is_plain = [](const Instruction& each) {
    return each.flow == Flow::kNext && !each.locked && !each.repeated &&
           each.mnemonic != ZYDIS_MNEMONIC_PAUSE;
  };
  if (body.size() > kLongestBody || !std::all_of(body.begin(), body.end(), is_plain)) return false;
  return std::any_of(body.begin(), body.end(), [&](const Instruction& each) {
    const x86::Operand* memory = each.memory_operand();
    const bool may_not_fault = each.mask != 0 || each.operand_count > 2;
    if (memory == nullptr || !memory->written || may_not_fault || memory->hidden || each.address32)
      return false;
    const auto base = step_of(memory->reg, body), index = step_of(memory->index, body);
    if (!base || !index) return false;
    const std::int64_t stride = std::abs(*base + *index * memory->scale);
    return stride >= kLeastStride && stride <= kLargestStride;
  });
}

bool must_poll(Instructions block, std::optional<Address> last_target) {
  if (last_target)
    return *last_target <= block.back().pc || std::any_of(block.begin(), block.end() - 1, may_lead_back);
  return std::any_of(block.begin(), block.end(), may_lead_back) && !is_sweep(block);
}

}  // namespace mylna::translate
