#include "tools/memcheck/runtimes/stack_probes.h"

#include "guest/fetch.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/runtimes/runtime_code.h"
#include "tools/memcheck/shadow/addressability.h"

namespace mylna::memcheck {
namespace {

// No compiler keeps a variable there.
bool is_pages_below_sp(const x86::Operand& memory) {
  return memory.is_based_on(x86::kRsp) && memory.value <= -static_cast<std::int64_t>(kPageSize);
}

}  // namespace

bool is_stack_probe(guest::Thread& thread, Address address) {
  if (!excuses_runtimes() || !is_below_stack(thread, address) || thread.sp() - address < kPageSize)
    return false;
  thread.save_extended_state();
  x86::Instruction instruction;
  if (!guest::fetch(checker().process.space, thread.regs.rip, instruction)) return false;
  const x86::Operand* memory = instruction.memory_operand();
  if (memory == nullptr) return false;
  const bool changes_nothing = instruction.mnemonic == ZYDIS_MNEMONIC_OR &&
                               instruction.operand[1].is_immediate() && instruction.operand[1].value == 0;
  const bool keeps_nothing =
      (memory->written && !memory->read) || instruction.mnemonic == ZYDIS_MNEMONIC_TEST;
  // A large frame is probed in a loop, through a copy of the stack pointer.
  const bool in_loop = (thread.sp() - address) % kPageSize == 0 && is_generated(instruction.pc);
  return changes_nothing || (keeps_nothing && (is_pages_below_sp(*memory) || in_loop));
}

bool is_generated_stack_probe(const x86::Instruction& instruction) {
  return instruction.mnemonic == ZYDIS_MNEMONIC_MOV && is_pages_below_sp(instruction.operand[0]) &&
         excuses_runtimes() && is_generated(instruction.pc);
}

}  // namespace mylna::memcheck
