#include <algorithm>

#include "base/raw_syscall.h"
#include "guest/fetch.h"
#include "guest/layout.h"
#include "guest/memory.h"
#include "os/debugger.h"
#include "os/signals/held_signals.h"
#include "os/signals/knocked_calls.h"
#include "os/signals/signals.h"
#include "os/signals/timer_respite.h"
#include "os/tasks/heartbeat.h"
#include "os/tasks/termination.h"
#include "x86/user_mode.h"

namespace mylna::os {
namespace {

constexpr std::uint64_t kProtectionFault = 13, kPageFault = 14;
// Bits of a page fault's error code.
constexpr std::uint64_t kPagePresent = 1, kFromUserMode = 4, kOnFetch = 16;

// A wild access faults on its shadow first. The guest must hear of its own address.
void restate_wild_access(const Thread& thread, ReceivedSignal& fault) {
  x86::Instruction instruction;
  if (!guest::fetch(process().space, thread.regs.rip, instruction)) return;
  for (const x86::Operand& operand : instruction.operands()) {
    const Address address = thread.address_of(instruction, operand);
    if (!operand.is_memory() || address < guest::kGuestEnd) continue;
    const bool canonical = x86::is_canonical(address);
    fault.info.si_code = canonical ? int{SEGV_MAPERR} : int{SI_KERNEL};
    fault.info.si_addr = canonical ? pointer_to(address) : nullptr;
    fault.trap_number = canonical ? kPageFault : kProtectionFault;
    return;
  }
}

void deliver(Thread& thread, const ReceivedSignal& signal, bool is_fault) {
  if (debugger != nullptr && !debugger->allows_signal(thread, signal.info)) return;
  ThreadSignals& signals = thread_signals();
  const int number = signal.info.si_signo;
  SignalAction& stored = (*signals.actions)[number];
  const SignalAction action = stored;
  const bool unhandled = action.handler <= SignalAction::kIgnore;
  if (is_fault && (unhandled || (signals.mask & signal_bit(number)) != 0))
    return end_by_signal(thread, signal.info);
  if (action.handler == SignalAction::kIgnore) return;
  if (unhandled) {
    constexpr SignalSet kIgnored =
        signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) | signal_bit(SIGWINCH);
    constexpr SignalSet kStopping = signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU);
    // The handler was taken away after the signal had arrived.
    if ((signal_bit(number) & kStopping) != 0) raw_syscall(SYS_tkill, thread.tid, number);
    if ((signal_bit(number) & (kIgnored | kStopping)) == 0) end_by_signal(thread, signal.info);
    return;
  }
  if (is_ending()) return end_by_signal(thread, signal.info);
  settle_knocked_call(thread, action);
  if (!enter_handler(thread, signal, action)) {
    if (number == SIGSEGV) stored = {};
    return raise_fault(thread, SIGSEGV, SI_KERNEL, 0);
  }
  const SignalSet own = (action.flags & SA_NODEFER) != 0 ? 0 : signal_bit(number);
  signals.mask =
      (std::exchange(signals.waiting_mask, std::nullopt).value_or(signals.mask) | action.mask | own) &
      ~kUnblockable;
  if ((action.flags & SA_RESETHAND) != 0) {
    stored.handler = SignalAction::kDefault;
    install_host_action(number, stored);
  }
}

ReceivedSignal make_fault(int signal, int code, Address address, std::uint64_t error_code) {
  ReceivedSignal fault{.trap_number = signal == SIGILL    ? 6
                                      : signal == SIGTRAP ? 1
                                      : code == SI_KERNEL ? kProtectionFault
                                                          : kPageFault,
                       .error_code = error_code};
  fault.info.si_signo = signal;
  fault.info.si_code = code;
  fault.info.si_addr = pointer_to(address);
  return fault;
}

// While there are any, the host blocks further ones.
void deliver_ordinary_signals(Thread& thread) {
  ThreadSignals& signals = thread_signals();
  if (signals.pending_count == 0) return;
  for (int next = 0; next < signals.pending_count; ++next) {
    ReceivedSignal signal = signals.pending[next];
    const int number = signal.info.si_signo;
    if (number == SIGSYS && signal.info.si_code > 0) signal.info.si_call_addr = pointer_to(thread.regs.rip);
    if ((signals.effective_mask() & signal_bit(number)) == 0) {
      note_tick(signal.info);
      deliver(thread, signal, false);
    } else {
      give_back_signal(signal.info);
    }
  }
  signals.pending_count = 0;
}

}  // namespace

void deliver_fault(Thread& thread, const ReceivedSignal& fault) {
  // Other signals must not slip in between the guest's new mask and the host's.
  set_host_mask(~SignalSet{0});
  deliver(thread, fault, true);
  thread.signal_pending = true;
}

void raise_fault(Thread& thread, int signal, int code, Address address) {
  deliver_fault(thread, make_fault(signal, code, address, 0));
}

void raise_fetch_fault(Thread& thread, Address address) {
  if (!x86::is_canonical(address)) return raise_fault(thread, SIGSEGV, SI_KERNEL, 0);
  const auto mapping = process().space.find(address);
  const bool is_executable = mapping && mapping->allows(PROT_EXEC);
  // An executable page is missing if it lies past the end of its file, or is a guard region.
  const bool past_end = is_executable && mapping->path;
  const int code = past_end                    ? int{BUS_ADRERR}
                   : mapping && !is_executable ? int{SEGV_ACCERR}
                                               : int{SEGV_MAPERR};
  const std::uint64_t present = guest::read<char>(address) ? kPagePresent : 0;
  deliver_fault(thread,
                make_fault(past_end ? SIGBUS : SIGSEGV, code, address, present | kFromUserMode | kOnFetch));
}

void complete_interruption(Thread& thread) {
  ThreadSignals& signals = thread_signals();
  const auto recovery = std::exchange(signals.recovery, std::nullopt);
  if (!recovery) return;
  thread.save_extended_state();
  thread.regs.rip = recovery->pc;
  thread.put_back(recovery->scratch);
  thread.gpr(x86::kRsp) += recovery->pushed_bytes;
  auto fault = std::exchange(signals.fault, std::nullopt);
  if (!fault) {
    thread.clear_interrupt();
    tool().on_interrupted(thread);
    return beat(thread);
  }
  tool().on_block_abandoned(thread, process().translations->abandoned_at(thread, recovery->host_pc));

  siginfo_t& info = fault->info;
  if ((signal_bit(info.si_signo) & kMemoryFaults) != 0) {
    if (info.si_code == SI_KERNEL || address_of(info.si_addr) >= guest::kGuestEnd)
      restate_wild_access(thread, *fault);
    const bool has_handler = (*signals.actions)[info.si_signo].handler > SignalAction::kIgnore &&
                             (signals.mask & signal_bit(info.si_signo)) == 0;
    if (!is_ending()) tool().on_access_fault(thread, address_of(info.si_addr), has_handler);
  } else if (info.si_addr != nullptr) {
    info.si_addr = pointer_to(thread.regs.rip);
  }
  deliver_fault(thread, *fault);
}

void deliver_pending_signals(Thread& thread) {
  thread.save_extended_state();
  thread.clear_interrupt();
  ThreadSignals& signals = thread_signals();
  thread.signal_pending = false;
  if (knocked.exchange(false) && debugger != nullptr) {
    set_host_mask(~SignalSet{0});
    debugger->on_knock(thread);
  }
  beat(thread);
  end_respite();
  while (const auto info = take_sent_fault(~signals.effective_mask())) {
    set_host_mask(~SignalSet{0});
    deliver(thread, {*info}, false);
  }
  deliver_ordinary_signals(thread);
  signals.waiting_mask.reset();
  share_held_signals(thread);
  // If another signal has come, the dispatcher comes back here.
  open_mask_to_ticks(thread, signals.mask);
}

}  // namespace mylna::os
