#include "tools/memcheck/instrument/access_checks.h"

#include <utility>

#include "tools/memcheck/instrument/shadow_code.h"
#include "tools/memcheck/instrument/stack_marks.h"
#include "tools/memcheck/libc/linker_calls.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

using x86::Condition;
using x86::Instruction;
using x86::Operand;

bool is_plain_store(const Instruction& instruction, const Operand& memory) {
  return memory.written && !memory.read && !memory.conditional && instruction.mask == 0 &&
         instruction.operand_count <= 3 && !memory.hidden &&
         (instruction.operand_count < 3 || !instruction.operand[2].is_register());
}

// The first store to fresh memory: all of it undefined, and not dead stack.
void generate_first_store(Checker& /*checker*/, ir::Sequence& code, const Instruction& instruction) {
  const Operand& operand = *instruction.memory_operand();
  const ir::Label precise = code.exit(instruction.pc, tool::Version::kSecond);
  const ir::Value memory = code.memory_of(x86::access_of(instruction, operand));
  for_each_word(shadow_of(memory), operand.size,
                [&](ir::Value word) { code.jump_if(word, Condition::kNotEqual, -1, precise); });
  const auto check_stack = [&] { add_live_stack_check(code, memory, true, code.temporary(), precise); };
  const auto base = x86::Gpr(operand.reg.index);
  if (operand.reg && operand.is_based_on(base) && operand.value >= 0 && !instruction.address32) {
    // The heap lies above every stack.
    code.rarely_if(ir::guest_register(base), Condition::kBelow, kStackPointer, check_stack);
  } else {
    check_stack();
  }
  code.fill(shadow_of(memory), operand.size, shadow::kDefined);
}

}  // namespace

bool AccessChecks::is_always_defined(ir::Region& region, const Operand& memory) const {
  constexpr std::uint64_t kThreadHeader = 0x38;
  if (memory.reg || memory.index || memory.written) return false;
  if (memory.segment == x86::Segment::kFs) return static_cast<std::uint64_t>(memory.value) < kThreadHeader;
  if (memory.segment != x86::Segment::kFlat) return false;
  const auto mapping = checker_.process.space.find(memory.value);
  if (!mapping || !mapping->path || mapping->allows(PROT_WRITE) ||
      !shadow::is_defined(memory.value, memory.size))
    return false;
  region.assume_unchanged(mapping->range);
  return true;
}

void AccessChecks::add(ir::Sequence& code, const Instruction& instruction, const x86::Accesses& accesses,
                       ir::Label slow_path) {
  const bool precise = slow_path != ir::Label::kNone;
  for (const x86::Access& access : accesses) {
    const Operand& operand = access.operand;
    if (is_always_defined(code.region(), operand)) continue;
    // Each dlopen compares its name with that of every library, and reads past their ends.
    if (!operand.written && is_linkers_vector_access(instruction)) continue;
    const ir::Value shadow = shadow_of(code.memory_of(access));
    const bool pushes = access.shape == x86::Access::Shape::kStackSlot && access.writes();
    const bool is_store = is_plain_store(instruction, operand);
    const bool in_frame = operand.is_based_on(x86::kRsp) &&
                          operand.value >= -static_cast<int>(guest::kRedZone) && !access.address32;
    if (pushes || (is_store && in_frame && !checker_.check_stack_stores)) {
      if (!pushes && operand.value < 0 && !std::exchange(red_zone_noted_, !precise)) add_red_zone_note(code);
      code.fill(shadow, access.size(), shadow::kDefined);
    } else if (precise) {
      code.probe(shadow, access.size(), slow_path);
    } else if (is_store) {
      const ir::Label stored = code.label();
      code.check(shadow, access.size(), code.lazily<generate_first_store>(stored));
      code.bind(stored);
    } else {
      code.check(shadow, access.size(), code.exit(instruction.pc, tool::Version::kSecond));
    }
  }
}

}  // namespace mylna::memcheck
