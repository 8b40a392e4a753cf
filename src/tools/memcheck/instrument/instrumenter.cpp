#include "tools/memcheck/instrument/instrumenter.h"

#include <utility>

#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/instrument/access_checks.h"
#include "tools/memcheck/instrument/inline_masks.h"
#include "tools/memcheck/instrument/inline_moves.h"
#include "tools/memcheck/instrument/register_use.h"
#include "tools/memcheck/instrument/shadow_code.h"
#include "tools/memcheck/instrument/stack_growth.h"
#include "tools/memcheck/instrument/stack_marks.h"
#include "tools/memcheck/rules/step.h"
#include "tools/memcheck/runtimes/blind_loads.h"
#include "tools/memcheck/runtimes/stack_probes.h"
#include "tools/memcheck/shadow/shadow.h"
#include "tools/memcheck/shadow/shared_words.h"

namespace mylna::memcheck {
namespace {

using tool::Version;
using x86::Condition;
using x86::Flow;
using x86::Instruction;
using StackKind = x86::StackEffect::Kind;

bool is_precise(const Checker& checker, Version version) {
  return version == Version::kSecond || !checker.process.options.fast_blocks;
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

void report_dead_code(tool::LeafCall call) { report_error(call.thread, InvalidJump{call.pc}); }

const Plan* plan_for(ir::Region& region, const Instruction& instruction) {
  return region.keep(Plan{instruction, &rule_for(instruction),
                          needs_replay(instruction) ? region.make_replay(instruction) : nullptr,
                          plan_blind_load(region, instruction)});
}

// Runs the instruction's rule.
void generate_slow_path(Checker& checker, ir::Sequence& code, const Instruction& instruction) {
  const Plan* plan = plan_for(code.region(), instruction);
  if (instruction.is_atomic()) {
    code.call<shared_words::begin_atomic>(plan);
    return code.move(MYLNA_MEMCHECK_STATE(is_in_atomic), 1);
  }
  const ir::Label done = code.label();
  const auto by_helper = [&] { code.call<propagate>(plan); };
  const ir::Label give_up = code.out_of_line(done, by_helper);
  const bool is_special = needs_helper(instruction) || plan->blind_load != nullptr ||
                          checker.dynamic_linker.contains(instruction.pc) ||
                          checker.is_nameless_scan(instruction.pc);
  if (is_special ||
      !(add_shadow_move(checker, code, instruction, give_up) || add_shadow_mask(code, instruction, give_up) ||
        add_shadow_shift(code, instruction, give_up)))
    by_helper();
  code.bind(done);
}

class BlockInstrumenter {
 public:
  BlockInstrumenter(Checker& checker, ir::Region& region, ir::Block block)
      : checker_(checker), region_(region), block_(block), precise_(is_precise(checker, region.version())) {}

  void run() {
    if (!precise_) add_guard();
    if (guest::kHeapZone.contains(block_.front().pc)) add_fetch_check();
    bounds::instrument(region_, block_);
    for (const Instruction& instruction : block_) {
      if (is_engines(instruction) || is_generated_stack_probe(instruction)) continue;
      const x86::Accesses accesses(instruction);
      ir::Sequence code = region_.before(instruction);
      if (!accesses.empty() && needs_helper(instruction)) {
        generate_slow_path(checker_, code, instruction);
        end_atomic(instruction);
      } else if (precise_) {
        add_precise(code, instruction, accesses);
      } else if (!accesses.empty()) {
        checks_.add(code, instruction, accesses);
      }
      add_stack_marks(instruction);
    }
  }

 private:
  void add_guard() {
    std::uint64_t slots = 0;
    for (const Instruction& instruction : block_) {
      if (!is_engines(instruction) && !needs_helper(instruction)) slots |= register_use(instruction).all();
    }
    ir::Sequence code = region_.before(block_.front());
    if (slots != 0) code.guard(kDirtySlots, slots, code.exit(block_.front().pc, Version::kSecond));
  }

  // Code in a heap block stays executable when the block is freed.
  void add_fetch_check() {
    ir::Sequence code = region_.before(block_.front());
    const ir::Value address = code.temporary();
    code.move(address, block_.front().pc);
    code.rarely_if(shadow_of(ir::memory_at(address, 0, 1)), Condition::kEqual, shadow::kNoAccess,
                   [&] { code.call<report_dead_code>(); });
  }

  void add_precise(ir::Sequence& code, const Instruction& instruction, const x86::Accesses& accesses) {
    const RegisterUse use = register_use(instruction);
    if (use.all() == 0 && accesses.empty()) return;
    const ir::Label done = code.label(), slow_path = code.lazily<generate_slow_path>(done);
    jump_if_dirty(code, use.inputs, slow_path);
    checks_.add(code, instruction, accesses, slow_path);
    set_slots_dirty(code, use.outputs, false);
    code.bind(done);
    end_atomic(instruction);
  }

  void end_atomic(const Instruction& instruction) {
    if (!instruction.is_atomic()) return;
    ir::Sequence code = region_.after(instruction);
    code.rarely_if(MYLNA_MEMCHECK_STATE(is_in_atomic), Condition::kNotEqual, 0,
                   [&] { code.call<shared_words::end_atomic>(region_.keep(instruction)); });
  }

  // Whether a call or a return follows with no branch and no load from the stack but pops in between.
  bool is_final(const Instruction& release) const {
    for (const Instruction* next = &release + 1; next != std::to_address(block_.end()); ++next) {
      const Operand* memory = next->memory_operand();
      const bool may_read_dead = memory != nullptr && memory->read && (memory->reg || memory->index) &&
                                 !(memory->is_based_on(x86::kRsp) && memory->value >= 0);
      if (next->is_call() || next->flow == Flow::kReturn) return true;
      if (may_read_dead || next->flow != Flow::kNext) return false;
    }
    return false;
  }

  void add_stack_marks(const Instruction& instruction) {
    const x86::StackEffect effect = x86::stack_effect(instruction);
    if (effect.kind == StackKind::kNone) return;
    const bool releases = releases_stack(instruction, effect);
    const bool crosses = instruction.is_call() || instruction.flow == Flow::kReturn;
    const bool final = releases && is_final(instruction);
    if ((crosses || final) && !std::exchange(red_zone_cleared_, true))
      add_red_zone_clearing(region_, instruction);
    if (checker_.marks_stack_growth) add_growth(region_, block_, instruction, effect);
    if (releases) add_release(region_, instruction, effect, final);
  }

  Checker& checker_;
  ir::Region& region_;
  const ir::Block block_;
  const bool precise_;
  AccessChecks checks_{checker_};
  bool red_zone_cleared_ = false;
};

}  // namespace

void instrument_region(Checker& checker, ir::Region& region) {
  for (const ir::Block block : region.blocks()) BlockInstrumenter(checker, region, block).run();
}

bool ends_block(const Checker& checker, const Instruction& instruction, Version version) {
  return is_precise(checker, version) ? instruction.is_conditional_branch() : needs_helper(instruction);
}

}  // namespace mylna::memcheck
