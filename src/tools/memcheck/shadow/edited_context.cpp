#include "tools/memcheck/shadow/edited_context.h"

#include <ucontext.h>

#include "guest/fetch.h"
#include "guest/signal_context.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/instrument/register_use.h"
#include "tools/memcheck/shadow/origins.h"
#include "tools/memcheck/shadow/register_shadow.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {

void define_edited_registers(guest::Thread& thread, const guest::Registers& interrupted) {
  RegisterShadow& registers = registers_of(thread);
  const guest::Registers& now = thread.regs;
  for (int index = 0; index < x86::kGprCount; ++index) {
    if (now.gpr[index] != interrupted.gpr[index]) registers.define(x86::Gpr(index));
  }
  if (now.rflags != interrupted.rflags) registers.set_dirty(kFlagsSlot, false);
  for (std::size_t index = 0; index < now.xmm.size(); ++index) {
    if (now.xmm[index] != interrupted.xmm[index])
      std::fill_n(registers.vector[index].begin(), sizeof(guest::Xmm), 0);
  }
  // An emulated result may equal what the register happened to hold.
  x86::Instruction skipped;
  if (now.rip - interrupted.rip - 1 < x86::kMaxInstructionLength &&
      guest::fetch(checker().process.space, interrupted.rip, skipped) && skipped.next() == now.rip)
    registers.dirty &= ~(register_use(skipped).outputs & ~slot_bit(kUpperSlot));
}

void load_undefined_edits(guest::Thread& thread, Range frame) {
  const Address slots = frame.start + sizeof(Address) + offsetof(ucontext_t, uc_mcontext);
  if (shadow::is_defined(slots, x86::kGprCount * sizeof(greg_t))) return;
  // Then a switch of stacks has been taken for the frame's end, and nothing was stored.
  if (!shadow::is_defined(slots + REG_RSP * sizeof(greg_t), sizeof(greg_t))) return;
  RegisterShadow& registers = registers_of(thread);
  for (int index = 0; index < x86::kGprCount; ++index) {
    const Address slot = slots + guest::kContextSlots[index] * sizeof(greg_t);
    if (index == x86::kRsp || shadow::is_defined(slot, sizeof(greg_t)) ||
        shadow::addressable_prefix(Range::sized(slot, sizeof(greg_t))) != sizeof(greg_t))
      continue;
    registers.gpr[index] = 0;
    for (std::size_t byte = 0; byte < sizeof(greg_t); ++byte)
      registers.gpr[index] |= std::uint64_t{shadow::bits_at(slot + byte)} << (8 * byte);
    registers.origin[index] = checker().options.track_origins ? origins::load(thread, slot) : 0;
    registers.set_dirty(index, true);
  }
}

}  // namespace mylna::memcheck
