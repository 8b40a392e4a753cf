#include "runtime/trap_flag.h"

#include "guest/fetch.h"
#include "guest/memory.h"
#include "os/signals/signals.h"

namespace mylna::runtime {

void finish_traced_step(guest::Thread& thread) {
  // An instruction may come back undone, to be run in the other version. One that always does is a loop.
  constexpr int kMaxAttempts = 4;
  if (thread.regs.rip == thread.traced_pc && thread.traced_attempts < kMaxAttempts) return;
  thread.traced_attempts = 0;
  thread.save_extended_state();
  x86::Instruction done;
  if (!guest::fetch(os::process().space, thread.traced_pc, done)) return;
  // The kernel returns with the flag, which then counts from the next instruction.
  if (done.flow == x86::Flow::kSyscall) return;
  if (done.mnemonic == ZYDIS_MNEMONIC_PUSHFQ || done.mnemonic == ZYDIS_MNEMONIC_PUSHF)
    guest::write<std::uint16_t>(thread.sp(),
                                guest::read<std::uint16_t>(thread.sp()).value_or(0) | x86::kTrapFlag);
  if (done.pops_flags())
    thread.trap_flag =
        (guest::read<std::uint16_t>(thread.sp() - done.operand_size).value_or(0) & x86::kTrapFlag) != 0;
  os::raise_fault(thread, SIGTRAP, TRAP_TRACE, thread.regs.rip);
}

x86::HostCode begin_traced_step(guest::Thread& thread, translate::Translator& translator) {
  thread.save_extended_state();
  translator.poll_in_every_block();
  thread.traced_pc = thread.regs.rip;
  const auto version = thread.traced_attempts++ % 2 == 0 ? tool::Version::kMain : tool::Version::kSecond;
  x86::HostCode code = translator.single_step(thread, version);
  thread.interrupt();
  return code;
}

}  // namespace mylna::runtime
