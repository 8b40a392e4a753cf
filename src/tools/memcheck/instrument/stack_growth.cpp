#include "tools/memcheck/instrument/stack_growth.h"

#include "tools/memcheck/checker.h"
#include "tools/memcheck/instrument/shadow_code.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

// At most; 0 if the instruction does not tell.
int constant_growth(const x86::Instruction& instruction, x86::StackEffect effect) {
  using enum x86::StackEffect::Kind;
  if (effect.kind == kPush) return effect.bytes;
  if (effect.kind == kConstant && effect.bytes < 0 && effect.bytes > -static_cast<int>(kGiB))
    return -effect.bytes;
  const x86::Operand& mask = instruction.operand[1];
  const bool aligns =
      effect.kind == kComputed && instruction.mnemonic == ZYDIS_MNEMONIC_AND && mask.is_immediate();
  constexpr std::int64_t kSmallAlignment = 64;
  return aligns && mask.value < 0 && mask.value >= -kSmallAlignment ? static_cast<int>(-mask.value) : 0;
}

// Clang makes room for an array in another register: it copies rsp, lowers the copy and moves it back.
bool loads_lowered_copy(ir::Block block, const x86::Instruction& load) {
  if (load.mnemonic != ZYDIS_MNEMONIC_MOV || !load.operand[1].is(x86::RegisterClass::kGpr)) return false;
  auto copy = x86::Gpr(load.operand[1].reg.index);
  for (const x86::Instruction* earlier = &load; earlier-- != block.data();) {
    if (!earlier->writes(copy)) continue;
    const x86::Operand& source = earlier->operand[1];
    if (earlier->mnemonic == ZYDIS_MNEMONIC_MOV && source.is(x86::RegisterClass::kGpr)) {
      copy = x86::Gpr(source.reg.index);
      if (copy == x86::kRsp) return true;
    } else if (earlier->mnemonic != ZYDIS_MNEMONIC_SUB && earlier->mnemonic != ZYDIS_MNEMONIC_ADD &&
               earlier->mnemonic != ZYDIS_MNEMONIC_AND) {
      return false;
    }
  }
  return false;
}

bool has_computed_growth(ir::Block block, const x86::Instruction& instruction, x86::StackEffect effect) {
  using enum x86::StackEffect::Kind;
  if (effect.kind == kAnywhere) return loads_lowered_copy(block, instruction);
  return effect.kind == kComputed && constant_growth(instruction, effect) == 0 &&
         (instruction.mnemonic == ZYDIS_MNEMONIC_SUB || instruction.mnemonic == ZYDIS_MNEMONIC_AND);
}

void mark_computed_growth(tool::LeafCall call) {
  const guest::Thread& thread = call.thread;
  const Range gained{thread.sp() - guest::kRedZone, thread.previous_sp - guest::kRedZone};
  // More than this is a move to another stack, or an overflow.
  constexpr std::uint64_t kLargestArray = 8 * kMiB;
  if (thread.sp() < thread.stack_low && gained.size() <= kLargestArray &&
      guest::in_guest_space(gained.start, gained.size()))
    shadow::fill_without_library(gained, shadow::kUndefined);
}

}  // namespace

void note_stack_switch(guest::Thread& thread, Address sp) {
  Checker& shared = checker();
  state_of(thread).red_zone_written = true;
  const Address dead = sp - 2 * guest::kRedZone;
  if (shared.marks_stack_growth || !shared.options.undef_value_errors || !guest::in_guest_space(dead, 1) ||
      *shadow::of(dead) != shadow::kDefined)
    return;
  thread.save_extended_state();
  if (!shared.marks_stack_growth.exchange(true)) shared.process.translations->invalidate(guest::kGuestSpace);
}

void add_growth(ir::Region& region, ir::Block block, const x86::Instruction& instruction,
                x86::StackEffect effect) {
  if (const int bytes = constant_growth(instruction, effect); bytes != 0)
    region.before(instruction)
        .fill(stack_shadow(-static_cast<int>(guest::kRedZone) - bytes), bytes, shadow::kUndefined);
  if (!has_computed_growth(block, instruction, effect)) return;
  region.before(instruction).move(MYLNA_CONTEXT_FIELD(previous_sp), kStackPointer);
  region.after(instruction).call<mark_computed_growth>();
}

}  // namespace mylna::memcheck
