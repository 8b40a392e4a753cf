#include "tools/memcheck/instrument/instrumenter.h"

#include <utility>

#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/instrument/access_checks.h"
#include "tools/memcheck/instrument/register_use.h"
#include "tools/memcheck/instrument/shadow_code.h"
#include "tools/memcheck/instrument/stack_growth.h"
#include "tools/memcheck/instrument/stack_marks.h"
#include "tools/memcheck/precise/inline_moves.h"
#include "tools/memcheck/precise/replay.h"
#include "tools/memcheck/rules/step.h"
#include "tools/memcheck/runtimes/blind_loads.h"
#include "tools/memcheck/runtimes/stack_probes.h"
#include "tools/memcheck/shadow/shadow.h"
#include "tools/memcheck/shadow/shared_words.h"

namespace mylna::memcheck {
namespace {

using tool::BlockBuilder;
using tool::Version;
using x86::Condition;
using x86::Flow;
using x86::HostCode;
using x86::Instruction;
using x86::Mem;
using StackKind = x86::StackEffect::Kind;

bool is_precise(Version version) {
  return version == Version::kSecond || !checker().process.options.fast_blocks;
}

// The engine performs these, and reports their effects itself.
bool is_engines(const Instruction& instruction) {
  return instruction.flow >= Flow::kSyscall && instruction.flow != Flow::kCallUnwrapped;
}

bool releases_stack(const Instruction& instruction, x86::StackEffect effect) {
  if (effect.kind == StackKind::kComputed) {
    const bool subtracts =
        instruction.mnemonic == ZYDIS_MNEMONIC_SUB || instruction.mnemonic == ZYDIS_MNEMONIC_AND;
    return !subtracts && instruction.mnemonic != ZYDIS_MNEMONIC_ENTER;
  }
  return effect.kind == StackKind::kPop || effect.kind == StackKind::kLeave ||
         (effect.kind == StackKind::kConstant && effect.bytes > 0);
}

void report_dead_code(guest::Thread& thread, const tool::Site& site) {
  report_error(thread, InvalidJump{site.pc});
}

class Instrumenter {
 public:
  explicit Instrumenter(BlockBuilder& block)
      : block_(block), code_(block.code()), precise_(is_precise(block.version())), checks_(block, precise_) {}

  void run() {
    precise_ ? block_.enter() : emit_guard();
    if (guest::kHeapZone.contains(block_.instructions().front().pc)) emit_fetch_check();
    for (const Instruction& instruction : block_.instructions()) {
      block_.begin(instruction);
      if (is_engines(instruction) || is_generated_stack_probe(instruction)) {
        block_.emit_guest(instruction);
        continue;
      }
      const x86::StackEffect effect = x86::stack_effect(instruction);
      if (needs_helper(instruction)) {
        block_.promise(0);
        checks_.forget_all();
        if (instruction.is_atomic()) {
          emit_atomic(instruction, plan_for(instruction));
          continue;
        }
        block_.call_helper(propagate, plan_for(instruction));
      } else {
        precise_ ? emit_precise(instruction, effect) : checks_.emit(instruction, effect);
      }
      emit_with_stack_marks(instruction, effect);
      checks_.forget_overwritten(instruction, effect);
    }
  }

 private:
  void emit_guard() {
    std::uint64_t slots = 0;
    for (const Instruction& instruction : block_.instructions()) {
      if (!is_engines(instruction) && !needs_helper(instruction)) slots |= register_use(instruction).all();
    }
    const Instruction& first = block_.instructions().front();
    if (slots != 0 && block_.flags_live_before(first)) block_.save_flags();
    emit_dirty_test(code_, slots,
                    [&](Condition dirty) { block_.leave_if(dirty, first.pc, Version::kSecond); });
    block_.enter(slots);
    block_.promise(static_cast<std::uint32_t>(slots));
  }

  // Code in a heap block stays executable when the block is freed.
  void emit_fetch_check() {
    const Instruction& first = block_.instructions().front();
    if (block_.flags_live_before(first)) block_.save_flags();
    const x86::Gpr address = block_.spill_any();
    code_.mov(x86::gpr(address), first.pc);
    code_.cmp(shadow_of(x86::at(address, 0, 1)), shadow::kNoAccess);
    HostCode back = nullptr;
    code_.jump_if(Condition::kEqual, block_.out_of_line([&] {
      block_.call_helper(report_dead_code);
      back = code_.jump(code_.here());
    }));
    block_.restore_all();
    x86::Emitter::set_target(back, code_.here());
  }

  const Plan* plan_for(const Instruction& instruction) {
    const Rule& rule = rule_for(instruction);
    return block_.keep(Plan{instruction, &rule, rule.replays ? emit_replay(block_, instruction) : nullptr,
                            plan_blind_load(block_, instruction)});
  }

  void emit_atomic(const Instruction& instruction, const Plan* plan) {
    block_.call_helper(shared_words::begin_atomic, plan);
    block_.begin(instruction);
    block_.emit_guest(instruction);
    block_.call_helper(shared_words::end_atomic, plan);
  }

  void emit_precise(const Instruction& instruction, x86::StackEffect effect) {
    const RegisterUse use = register_use(instruction);
    const bool accesses = instruction.memory_operand() != nullptr || effect.kind == StackKind::kPush ||
                          effect.kind == StackKind::kPop;
    if (use.all() == 0 && !accesses) return;
    const Plan* plan = plan_for(instruction);
    if (block_.flags_live_before(instruction)) block_.save_flags();
    HostCode to_end = nullptr;
    HostCode to_join = nullptr;
    HostCode slow_path = block_.out_of_line([&] {
      if (instruction.is_atomic()) {
        emit_atomic(instruction, plan);
        return block_.leave_if(Condition::kAlways, instruction.next(), Version::kMain);
      }
      block_.call_helper(propagate, plan);
      to_end = code_.jump(code_.here());
    });
    HostCode move = block_.out_of_line([&] {
      block_.assume(block_.scratch());
      if (plan->blind_load == nullptr && emit_shadow_move(block_, instruction, slow_path))
        to_join = code_.jump(code_.here());
    });
    if (to_join != nullptr) slow_path = move;

    emit_dirty_test(code_, use.inputs, [&](Condition dirty) { code_.jump_if(dirty, slow_path); });
    checks_.emit(instruction, effect, slow_path);
    for_each_dirty_half(use.outputs, [&](const Mem& half, std::int32_t bits) { code_.and_(half, ~bits); });
    if (to_join != nullptr) x86::Emitter::set_target(to_join, code_.here());
    block_.restore_flags();
    if (to_end != nullptr) x86::Emitter::set_target(to_end, code_.here());
  }

  // Whether a call or a return follows with no branch and no load from the stack but pops in between.
  bool is_final(const Instruction& release) const {
    for (const Instruction* next = &release + 1; next != std::to_address(block_.instructions().end());
         ++next) {
      const Operand* memory = next->memory_operand();
      const bool may_read_dead = memory != nullptr && memory->read && (memory->reg || memory->index) &&
                                 !(memory->is_based_on(x86::kRsp) && memory->value >= 0);
      if (next->is_call() || next->flow == Flow::kReturn) return true;
      if (may_read_dead || next->flow != Flow::kNext) return false;
    }
    return false;
  }

  void emit_with_stack_marks(const Instruction& instruction, x86::StackEffect effect) {
    const bool releases = releases_stack(instruction, effect);
    const bool crosses = instruction.is_call() || instruction.flow == Flow::kReturn;
    const bool final = releases && is_final(instruction);
    if ((crosses || final) && !std::exchange(red_zone_cleared_, true))
      emit_red_zone_clearing(block_, instruction);
    if (releases) emit_before_release(block_, instruction, effect);
    emit_before_growth(block_, instruction, effect);
    block_.emit_guest(instruction);
    emit_after_growth(block_, instruction, effect);
    if (releases) emit_after_release(block_, instruction, effect, final);
  }

  BlockBuilder& block_;
  x86::Emitter& code_;
  const bool precise_;
  AccessChecks checks_;
  bool red_zone_cleared_ = false;
};

}  // namespace

void instrument_block(BlockBuilder& block) { Instrumenter(block).run(); }

bool ends_block(const Instruction& instruction, Version version) {
  return is_precise(version) ? instruction.is_conditional_branch() : needs_helper(instruction);
}

}  // namespace mylna::memcheck
