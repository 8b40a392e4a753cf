#include "tools/massif/instrumenter.h"

#include <algorithm>

#include "tools/massif/thread_state.h"
#include "x86/stack_effect.h"

namespace mylna::massif {
namespace {

using x86::Condition;
using x86::Instruction;
using Run = std::span<const Instruction>;  // entered at the top and left at the bottom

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

void add_stack_check(ir::Sequence code, std::size_t fuel_used, void (*add_stack_call)(ir::Sequence&)) {
  constexpr ir::Value kSp = ir::guest_register(x86::kRsp), kFuel = MYLNA_STATE_FIELD(ThreadState, fuel);
  const ir::Label done = code.label(), moved = code.out_of_line(done, [&] { add_stack_call(code); });
  code.jump_if(kSp, Condition::kBelow, MYLNA_STATE_FIELD(ThreadState, lowest_sp), moved);
  if (fuel_used != 0) {
    code.jump_if(kSp, Condition::kAbove, MYLNA_STATE_FIELD(ThreadState, highest_sp), moved);
    code.subtract(kFuel, fuel_used);
    code.jump_if(kFuel, Condition::kLess, 0, moved);
  }
  code.bind(done);
}

void add_stack_checks(ir::Region& region, ir::Block block, void (*add_stack_call)(ir::Sequence&)) {
  add_stack_check(region.before(block.front()), block.size(), add_stack_call);
  bool descended = false;
  for (const Instruction& instruction : block) {
    // Once for a row of pushes. What a call pushes is seen at the start of the next block.
    if (descended && constant_descent(instruction) == 0)
      add_stack_check(region.before(instruction), 0, add_stack_call);
    descended = may_descend(instruction);
  }
}

void add_ticks(ir::Region& region, Run run, const options::MassifOptions& options) {
  if (const std::int32_t ticks = ticks_of(run, options); ticks != 0) region.before(run.front()).tick(ticks);
  if (!options.stacks || options.time_unit != options::TimeUnit::kBytes) return;
  for (const Instruction& instruction : run) {
    // It counts for its release too.
    for (int times = 0; is_alloca(instruction) && times < 2; ++times)
      region.before(instruction).tick(ir::guest_register(x86::Gpr(instruction.operand[1].reg.index)));
  }
}

}  // namespace

void instrument_region(ir::Region& region, const options::MassifOptions& options,
                       void (*add_stack_call)(ir::Sequence&)) {
  for (const ir::Block block : region.blocks()) {
    if (options.stacks) add_stack_checks(region, block, add_stack_call);
    for (Run rest = block; !rest.empty();) {
      const auto last = std::find_if(rest.begin(), rest.end() - 1,
                                     [](const Instruction& each) { return each.is_conditional_branch(); });
      const Run run(rest.begin(), last + 1);
      add_ticks(region, run, options);
      rest = rest.subspan(run.size());
    }
  }
}

}  // namespace mylna::massif
