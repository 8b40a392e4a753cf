#include "tools/memcheck/instrument/access_checks.h"

#include <algorithm>
#include <utility>

#include "tools/memcheck/checker.h"
#include "tools/memcheck/instrument/register_use.h"
#include "tools/memcheck/instrument/shadow_code.h"
#include "tools/memcheck/instrument/stack_marks.h"
#include "tools/memcheck/libc/linker_calls.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

using tool::BlockBuilder;
using tool::Version;
using x86::Condition;
using x86::Flow;
using x86::HostCode;
using x86::Instruction;
using x86::Mem;
using x86::Operand;
using StackKind = x86::StackEffect::Kind;
namespace reg = x86::reg;

bool is_plain_store(const Instruction& instruction, const Operand& memory) {
  return memory.written && !memory.read && !memory.conditional && instruction.mask == 0 &&
         instruction.operand_count <= 3 && !memory.hidden &&
         (instruction.operand_count < 3 || !instruction.operand[2].is_register());
}

bool is_always_defined(const Operand& memory) {
  constexpr std::uint64_t kThreadHeader = 0x38;
  if (memory.reg || memory.index || memory.written) return false;
  if (memory.segment == x86::Segment::kFs) return static_cast<std::uint64_t>(memory.value) < kThreadHeader;
  if (memory.segment != x86::Segment::kFlat) return false;
  const auto mapping = checker().process.space.find(memory.value);
  return mapping && mapping->path && !mapping->allows(PROT_WRITE) &&
         shadow::is_defined(memory.value, memory.size);
}

// The first store to fresh memory: all of it undefined, and not dead stack.
void emit_first_store(BlockBuilder& block, const Instruction& instruction, HostCode resume) {
  x86::Emitter& code = block.code();
  const Operand& operand = *instruction.memory_operand();
  block.restore_gprs();
  const bool saves_flags = !block.scratch().flags && block.flags_live_before(instruction);
  if (saves_flags) block.save_flags();
  const auto fail = [&](Condition failed) { block.leave_if(failed, instruction.pc, Version::kSecond); };
  const Mem memory = block.address_of(instruction, operand);
  for_each_word(shadow_of(memory), operand.size, [&](const Mem& word) {
    code.cmp(word, -1);
    fail(Condition::kNotEqual);
  });
  const auto check_stack = [&] {
    const x86::Gpr scratch = block.spill_any(instruction.gprs_used());
    emit_live_stack_check(block, memory, true, scratch, fail);
    block.restore(scratch);
  };
  if (operand.reg && operand.is_based_on(x86::Gpr(operand.reg.index)) && operand.value >= 0 &&
      !instruction.address32) {
    // The heap lies above every stack.
    code.cmp(x86::gpr(operand.reg.index), reg::rsp);
    block.rarely_if(Condition::kBelow, check_stack);
  } else {
    check_stack();
  }
  emit_shadow_fill(block, shadow_of(memory), operand.size, 0);
  block.restore_gprs();
  if (saves_flags) block.restore_flags();
  code.jump(resume);
}

}  // namespace

void AccessChecks::fail_if(const Instruction& instruction, Condition condition) {
  if (!precise_) return block_.leave_if(condition, instruction.pc, Version::kSecond);
  const auto restore_and_fail = [&] {
    block_.restore_gprs();
    code_.jump(slow_path_);
  };
  code_.jump_if(condition, block_.scratch().gprs == 0 ? slow_path_ : block_.out_of_line(restore_and_fail));
}

void AccessChecks::emit(const Instruction& instruction, x86::StackEffect effect, HostCode slow_path) {
  slow_path_ = slow_path;
  const auto stack_slot = [&](x86::Gpr base) {
    return Operand{.size = static_cast<std::uint16_t>(effect.bytes),
                   .kind = Operand::Kind::kMemory,
                   .reg = {x86::RegisterClass::kGpr, base},
                   .read = true,
                   .hidden = true};
  };
  if (effect.kind == StackKind::kPop) check(instruction, stack_slot(x86::kRsp), false);
  if (effect.kind == StackKind::kLeave) check(instruction, stack_slot(x86::kRbp), false);
  if (const Operand* memory = instruction.memory_operand())
    check(instruction, *memory, is_plain_store(instruction, *memory));
  if (effect.kind == StackKind::kPush)
    emit_shadow_fill(block_, shadow_of(x86::at(x86::kRsp, -effect.bytes)), effect.bytes, 0);
  if (!precise_) block_.restore_flags();
}

void AccessChecks::check(const Instruction& instruction, const Operand& operand, bool is_store) {
  if ((!instruction.address32 && is_known(operand)) || is_always_defined(operand)) return;
  // Each dlopen compares its name with that of every library, and reads past their ends.
  if (!operand.written && is_linkers_vector_access(instruction)) return;
  if (!precise_ && !instruction.address32) known_.push_back(operand);
  const bool in_frame = operand.is_based_on(x86::kRsp) &&
                        operand.value >= -static_cast<int>(guest::kRedZone) && !instruction.address32;
  if (is_store && in_frame && !checker().check_stack_stores) {
    if (operand.value < 0) note_red_zone();
    return emit_shadow_fill(block_, shadow_of(block_.address_of(instruction, operand)), operand.size, 0);
  }
  first_stores_.clear();
  emit_zero_test(instruction, operand, [&](Condition nonzero) {
    if (!is_store || precise_) return fail_if(instruction, nonzero);
    first_stores_.push_back(&block_.branch_lazily_if(nonzero, emit_first_store));
  });
  block_.restore_gprs();
  for (BlockBuilder::LazyBranch* branch : first_stores_) branch->resume_point = code_.here();
}

template <class Fail>
void AccessChecks::emit_zero_test(const Instruction& instruction, const Operand& operand, Fail&& fail) {
  const bool must_keep_flags = !block_.scratch().flags && block_.flags_live_before(instruction);
  if (must_keep_flags && std::has_single_bit(operand.size) && operand.size <= 8) {
    const Mem word = shadow_of(block_.address_of(instruction, operand, 1U << x86::kRcx));
    block_.spill(x86::kRcx);
    operand.size < 4 ? code_.movzx(reg::ecx, word) : code_.mov(x86::gpr(x86::kRcx, operand.size), word);
    const auto zero = code_.skip_if_rcx_zero();
    const tool::Scratch inside = block_.scratch();
    fail(Condition::kAlways);
    code_.land(zero);
    return block_.assume(inside);
  }
  if (must_keep_flags) block_.save_flags();
  if (operand.size >= 32 && !block_.scratch().vector && is_worth_a_vector(instruction)) {
    block_.spill_vector();
    code_.vxorps(reg::xmm15, reg::xmm15, reg::xmm15);
    code_.vcmpps(reg::ymm15, reg::ymm15, reg::ymm15, 0);
  }
  const Mem shadow = shadow_of(block_.address_of(instruction, operand));
  if (block_.scratch().vector && operand.size % 16 == 0) {
    const int piece = std::min<int>(operand.size, 32);
    for (int offset = 0; offset < operand.size; offset += piece) {
      code_.vptest(x86::vector(tool::Scratch::kVector, piece), x86::resized(shadow, piece, offset));
      fail(Condition::kNotEqual);
    }
    return;
  }
  for_each_word(shadow, operand.size, [&](const Mem& word) {
    code_.cmp(word, 0);
    fail(Condition::kNotEqual);
  });
}

// A register of all ones tests 32 bytes at once, but has to be saved and restored.
bool AccessChecks::is_worth_a_vector(const Instruction& first) const {
  if (precise_ || first.encoding == x86::Encoding::kLegacy) return false;
  int bytes = 0;
  for (const Instruction* next = &first;
       next != std::to_address(block_.instructions().end()) && next->flow == Flow::kNext; ++next) {
    if ((register_use(*next).all() & slot_bit(kVectorSlots + tool::Scratch::kVector)) != 0) break;
    if (const Operand* memory = next->memory_operand()) bytes += memory->size >= 32 ? memory->size : 0;
  }
  return bytes >= 64;
}

bool AccessChecks::is_known(const Operand& operand) const {
  return std::any_of(known_.begin(), known_.end(), [&](const Operand& known) {
    return known.reg == operand.reg && known.index == operand.index && known.scale == operand.scale &&
           known.segment == operand.segment && operand.value >= known.value &&
           operand.value + operand.size <= known.value + known.size;
  });
}

void AccessChecks::forget_overwritten(const Instruction& instruction, x86::StackEffect effect) {
  // Another thread may have freed it, if this one synchronises.
  if (instruction.locked || instruction.mnemonic == ZYDIS_MNEMONIC_XCHG ||
      instruction.mnemonic == ZYDIS_MNEMONIC_PAUSE)
    known_.clear();
  if (effect.kind != StackKind::kNone && effect.kind != StackKind::kPush) known_.clear();
  std::erase_if(known_, [&](const Operand& known) {
    const auto is_changed = [&](x86::Register used) {
      return used && (instruction.writes(x86::Gpr(used.index)) ||
                      (used.is(x86::kRsp) && effect.kind != StackKind::kNone));
    };
    return is_changed(known.reg) || is_changed(known.index);
  });
}

void AccessChecks::note_red_zone() {
  if (!std::exchange(red_zone_noted_, !precise_)) emit_red_zone_note(block_);
}

}  // namespace mylna::memcheck
