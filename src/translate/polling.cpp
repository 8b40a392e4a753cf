#include "translate/polling.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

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

// How far the address moves in one round; 0 if that is not known.
std::int64_t stride_of(const x86::Operand& memory, Instructions loop) {
  const auto base = step_of(memory.reg, loop), index = step_of(memory.index, loop);
  return base && index ? std::abs(*base + *index * memory.scale) : 0;
}

// Whether the loop's test may depend on a variable that it reads in every round, such as a flag that a signal
// handler is to set. Values are followed through the general registers, and suspected in all others.
bool may_wait_for_variable(Instructions body, const Instruction& branch) {
  unsigned suspect_gprs = 0;
  const auto is_suspect = [&](const Instruction& each) {
    const auto operands = each.operands();
    return each.flags_read != 0 || (each.gprs_used() & suspect_gprs) != 0 ||
           std::any_of(operands.begin(), operands.end(), [&](const x86::Operand& operand) {
             return operand.read && (operand.is_memory() ? stride_of(operand, body) == 0
                                                         : operand.is_register() && !operand.reg.is_gpr());
           });
  };
  for (unsigned before = ~0U; std::exchange(before, suspect_gprs) != suspect_gprs;) {
    for (const Instruction& each : body) {
      for (const x86::Operand& operand : each.operands()) {
        if (operand.is_register() && operand.written && operand.reg.is_gpr() && is_suspect(each))
          suspect_gprs |= 1U << operand.reg.index;
      }
    }
  }
  const auto test = std::find_if(body.rbegin(), body.rend(), [&](const Instruction& each) {
    return (each.flags_touched & branch.flags_read) != 0;
  });
  return test == body.rend() || (branch.flags_read & ~test->flags_written) != 0 || is_suspect(*test);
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
  const auto writes_onwards = [&](const Instruction& each) {
    const x86::Operand* memory = each.memory_operand();
    const bool may_not_fault = each.mask != 0 || each.operand_count > 2;
    if (memory == nullptr || !memory->written || may_not_fault || memory->hidden || each.address32)
      return false;
    const std::int64_t stride = stride_of(*memory, body);
    return stride >= kLeastStride && stride <= kLargestStride;
  };
  return std::any_of(body.begin(), body.end(), writes_onwards) && !may_wait_for_variable(body, block.back());
}

bool may_repeat(Instructions block, std::optional<Address> last_target) {
  if (last_target)
    return *last_target <= block.back().pc || std::any_of(block.begin(), block.end() - 1, may_lead_back);
  return std::any_of(block.begin(), block.end(), may_lead_back);
}

}  // namespace mylna::translate
