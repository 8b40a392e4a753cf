#include "tools/massif/instrumenter.h"

#include <algorithm>

#include "tools/massif/thread_state.h"
#include "x86/stack_effect.h"

namespace mylna::massif {
namespace {

using tool::BlockBuilder;
using x86::Condition;
using x86::Instruction;
using Run = std::span<const Instruction>;  // entered at the top and left at the bottom

// It counts for its release too. The instruction overwrites the flags.
void add_alloca_ticks(BlockBuilder& block, const Instruction& alloca) {
  for (int times = 0; times < 2; ++times) block.add_ticks(x86::Gpr(alloca.operand[1].reg.index));
}

std::int64_t constant_descent(const Instruction& instruction) {
  using enum x86::StackEffect::Kind;
  const x86::StackEffect effect = x86::stack_effect(instruction);
  if (effect.kind == kPush) return effect.bytes;
  return effect.kind == kConstant ? std::max<std::int64_t>(-std::int64_t{effect.bytes}, 0) : 0;
}

bool is_alloca(const Instruction& instruction) {
  return instruction.mnemonic == ZYDIS_MNEMONIC_SUB && instruction.operand[0].is(x86::kRsp) &&
         instruction.operand[1].is_register() && !instruction.operand[1].is(x86::kRsp);
}

bool may_descend(const Instruction& instruction) {
  using enum x86::StackEffect::Kind;
  const auto kind = x86::stack_effect(instruction).kind;
  return kind == kComputed || kind == kAnywhere || constant_descent(instruction) != 0;
}

std::int32_t ticks_of(Run run, const options::MassifOptions& options) {
  if (options.time_unit == options::TimeUnit::kInstructions) return static_cast<std::int32_t>(run.size());
  if (options.time_unit != options::TimeUnit::kBytes || !options.stacks) return 0;
  // Stack bytes count for their release too when they are taken, since that amount is mostly a constant.
  std::int64_t bytes = 0;
  for (const Instruction& instruction : run) bytes += 2 * constant_descent(instruction);
  return static_cast<std::int32_t>(std::min<std::int64_t>(bytes, INT32_MAX));
}

void emit_stack_check(BlockBuilder& block, const Instruction& next, tool::Helper on_stack_moved) {
  x86::Emitter& code = block.code();
  const bool keeps_flags = block.flags_live_before(next);
  if (keeps_flags) block.save_flags();
  x86::HostCode way_back = nullptr;
  x86::HostCode slow = block.out_of_line([&] {
    block.assume(block.scratch());
    block.call_helper(on_stack_moved);
    if (keeps_flags) block.save_flags();
    way_back = code.jump(code.here());
  });
  code.cmp(x86::reg::rsp, tool::tool_slot(offsetof(ThreadState, lowest_sp)));
  code.jump_if(Condition::kBelow, slow);
  if (&next == block.instructions().data()) {
    code.cmp(x86::reg::rsp, tool::tool_slot(offsetof(ThreadState, highest_sp)));
    code.jump_if(Condition::kAbove, slow);
    code.sub(tool::tool_slot(offsetof(ThreadState, fuel)), block.instructions().size());
    code.jump_if(Condition::kSign, slow);
  }
  x86::Emitter::set_target(way_back, code.here());
  block.restore_flags();
}

}  // namespace

void instrument_block(BlockBuilder& block, const options::MassifOptions& options,
                      tool::Helper on_stack_moved) {
  block.enter();
  const bool counts_stack_bytes = options.stacks && options.time_unit == options::TimeUnit::kBytes;
  bool descended = false;
  for (Run rest = block.instructions(); !rest.empty();) {
    const auto last = std::find_if(rest.begin(), rest.end() - 1,
                                   [](const Instruction& each) { return each.is_conditional_branch(); });
    const Run run(rest.begin(), last + 1);
    rest = rest.subspan(run.size());
    std::int32_t ticks = ticks_of(run, options);
    for (const Instruction& instruction : run) {
      block.begin(instruction);
      if (options.stacks) {
        // Once for a row of pushes. What a call pushes is seen at the start of the next block.
        const bool descends = constant_descent(instruction) != 0;
        if (&instruction == block.instructions().data() || (descended && !descends))
          emit_stack_check(block, instruction, on_stack_moved);
        descended = may_descend(instruction);
      }
      if (counts_stack_bytes && is_alloca(instruction)) add_alloca_ticks(block, instruction);
      if (ticks != 0) {
        const bool flags_live = !block.has_tick_register() && block.flags_live_before(instruction);
        if (!flags_live || &instruction == &run.back()) block.add_ticks(std::exchange(ticks, 0), flags_live);
      }
      block.emit_guest(instruction);
    }
  }
}

}  // namespace mylna::massif
