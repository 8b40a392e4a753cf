#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/cycle_clock.h"
#include "base/fatal.h"
#include "base/knock.h"
#include "base/raw_syscall.h"
#include "guest/borrowing.h"
#include "guest/fetch.h"
#include "guest/memory.h"
#include "guest/signal_context.h"
#include "os/debugger.h"
#include "os/signals/signals.h"
#include "x86/user_mode.h"

extern "C" {
void mylna_syscall_done();
void mylna_syscall_interrupted();
void mylna_signal_restorer();
}
#include "os/signals/held_signals.h"

namespace mylna::os {
namespace {

thread_local constinit ThreadSignals signals_of_thread{};
SignalActions process_actions;

constexpr SignalSet kHarmlessByDefault = signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) |
                                         signal_bit(SIGWINCH) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) |
                                         signal_bit(SIGTTOU);

template <class Function>
greg_t code_address(Function* function) {
  return reinterpret_cast<greg_t>(function);
}

// Faults that the runtime expects and the guest never hears of.
bool absorb_memory_fault(Thread* thread, Address address, greg_t* registers) {
  if (process().tool != nullptr && tool().repair_fault(address)) return true;
  if (const Address failed = guest::copy_failure_exit(registers[REG_RIP])) {
    registers[REG_RIP] = static_cast<greg_t>(failed);
    return true;
  }
  if (thread == nullptr) return false;
  if (thread->fault_escape != nullptr) {
    thread->resume = std::exchange(thread->fault_escape, nullptr);
    registers[REG_RIP] = static_cast<greg_t>(process().translations->escape_entry());
    return true;
  }
  static_assert(guest::kFrameRegister == x86::kR11);
  if (thread->calls.is_guard_address(address) && address - registers[REG_R11] < 2 * sizeof(guest::Frame)) {
    thread->frame_top = pointer_to<guest::Frame>(registers[REG_R11]);
    thread->calls.drop_stale();
    registers[REG_R11] = static_cast<greg_t>(address_of(thread->frame_top));
    return true;
  }
  return false;
}

// Whether the host instruction that has failed the alignment check is the copy of one of the guest's.
bool is_guests_misalignment(const greg_t* registers) {
  Thread* thread = Thread::current();
  const auto recovery =
      thread != nullptr ? process().translations->recover(registers[REG_RIP]) : std::nullopt;
  x86::Instruction own, guests;
  if (!recovery || !guest::fetch(process().space, recovery->pc, guests) ||
      !x86::decode({pointer_to(registers[REG_RIP]), x86::kMaxInstructionLength}, 0, own) ||
      own.mnemonic != guests.mnemonic)
    return false;
  const x86::Operand* memory = guests.memory_operand();
  if (memory == nullptr) return own.memory_operand() == nullptr;
  if (own.memory_operand() == nullptr || own.memory_operand()->segment != x86::Segment::kFlat) return false;
  for (int index = 0; index < x86::kGprCount; ++index)
    thread->regs.gpr[index] = (recovery->scratch.gprs >> index & 1) != 0
                                  ? thread->spill[index]
                                  : registers[guest::kContextSlots[index]];
  return std::ranges::any_of(guests.operands(), [&](const x86::Operand& operand) {
    return operand.is_memory() && thread->address_of(guests, operand) % std::bit_floor(operand.size) != 0;
  });
}

// Our code between the guest's instructions is not aligned: what fails the check there takes a single step
// without the flag.
bool absorb_alignment_check(const siginfo_t& info, greg_t* registers) {
  thread_local constinit bool stepping = false;
  const bool is_ours =
      info.si_signo == SIGBUS && info.si_code == BUS_ADRALN && !is_guests_misalignment(registers);
  const bool stepped = std::exchange(stepping, is_ours);
  if (stepped || stepping) registers[REG_EFL] ^= x86::kAlignmentCheckFlag | x86::kTrapFlag;
  return stepping || (stepped && info.si_signo == SIGTRAP);
}

// prctl(PR_SET_TSC) makes rdtsc and rdtscp fault for the runtime too.
bool absorb_counter_fault(const siginfo_t& info, greg_t* registers) {
  if (info.si_signo != SIGSEGV || info.si_code != SI_KERNEL) return false;
  const std::uint8_t* code = pointer_to(registers[REG_RIP]);
  const int length = code[0] != 0x0F ? 0 : code[1] == 0x31 ? 2 : code[1] == 0x01 && code[2] == 0xF9 ? 3 : 0;
  if (length == 0) return false;
  raw_syscall(SYS_prctl, PR_SET_TSC, PR_TSC_ENABLE);
  const std::uint64_t now = cycles_now();
  raw_syscall(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV);
  registers[REG_RAX] = static_cast<std::uint32_t>(now);
  registers[REG_RDX] = static_cast<std::uint32_t>(now >> 32);
  registers[REG_RIP] += length;
  return true;
}

void on_fault(const siginfo_t& info, greg_t* registers) {
  if (absorb_alignment_check(info, registers)) return;
  Thread* thread = Thread::current();
  const Address address = address_of(info.si_addr);
  if ((signal_bit(info.si_signo) & kMemoryFaults) != 0 && absorb_memory_fault(thread, address, registers))
    return;
  ThreadSignals& signals = signals_of_thread;
  if (thread != nullptr) signals.recovery = process().translations->recover(registers[REG_RIP]);
  if (!signals.recovery) {
    if (absorb_counter_fault(info, registers)) return;
    internal_failure(fmt::format("signal {} at host address {:#x}, on address {:#x}", info.si_signo,
                                 registers[REG_RIP], address));
  }
  if (!thread->is_poll_address(address)) {
    signals.fault = {info, static_cast<std::uint64_t>(registers[REG_TRAPNO]),
                     static_cast<std::uint64_t>(registers[REG_ERR])};
  }
  registers[REG_EFL] &= ~greg_t{x86::kTrapFlag};
  registers[REG_RIP] = static_cast<greg_t>(process().translations->interruption_entry());
}

// The kernel's own notices, which come at any moment.
bool is_asynchronous_notice(const siginfo_t& info) {
  constexpr int kPerformanceTrap = 6;
  return (info.si_signo == SIGTRAP && info.si_code == kPerformanceTrap) ||
         (info.si_signo == SIGBUS && info.si_code == BUS_MCEERR_AO);
}

void on_host_signal(int signal, siginfo_t* info, void* context_pointer) {
  // The kernel leaves the guest's alignment check switched on.
  if ((__builtin_ia32_readeflags_u64() & x86::kAlignmentCheckFlag) != 0)
    __builtin_ia32_writeeflags_u64(0x202);
  auto& context = *static_cast<ucontext_t*>(context_pointer);
  auto* registers = static_cast<greg_t*>(context.uc_mcontext.gregs);
  // Crash handlers send themselves the fault that they caught, which arrives at the end of a call.
  const bool is_sent = info->si_code <= 0 || registers[REG_RIP] == code_address(mylna_syscall_done) ||
                       is_asynchronous_notice(*info);
  const bool is_fault_signal = (signal_bit(signal) & kFaultSignals) != 0;
  if (is_fault_signal && !is_sent) return on_fault(*info, registers);

  Thread* thread = Thread::current();
  ThreadSignals& signals = signals_of_thread;
  if (thread == nullptr) return;
  if (is_knock(*info)) {
    knocked = true;
  } else if (is_fault_signal) {
    if (!is_nudge(*info)) signals.sent_faults.put(*info);
  } else if (signals.pending_count < std::ssize(signals.pending)) {
    signals.pending[signals.pending_count++] = {*info};
  }
  thread->signal_pending = true;
  // Not for a heartbeat: meanwhile the kernel would give the process's signals to other threads.
  if (!is_nudge(*info) || info->si_code != SI_TIMER) context.uc_sigmask.__val[0] |= ~kFaultSignals;
  if (registers[REG_RIP] >= code_address(mylna_interruptible_syscall) &&
      registers[REG_RIP] < code_address(mylna_syscall_done)) {
    registers[REG_RIP] = code_address(mylna_syscall_interrupted);
  } else if (registers[REG_RIP] != code_address(mylna_syscall_done)) {
    thread->interrupt();
  }
}

void set_host_action(int signal, const SignalAction& action) {
  raw_syscall(SYS_rt_sigaction, signal, &action, nullptr, sizeof(SignalSet));
}

}  // namespace

ThreadSignals& thread_signals() { return signals_of_thread; }

void install_host_action(int signal, const SignalAction& action) {
  const std::uint64_t flags = action.flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT);
  const bool left_to_kernel =
      action.handler == SignalAction::kIgnore ||
      (action.handler == SignalAction::kDefault && (signal_bit(signal) & kHarmlessByDefault) != 0);
  if (left_to_kernel && (signal_bit(signal) & kFaultSignals) == 0)
    return set_host_action(signal, {action.handler, flags});
  set_host_action(signal, {static_cast<Address>(code_address(on_host_signal)),
                           flags | SA_SIGINFO | SA_ONSTACK | kHasRestorer,
                           static_cast<Address>(code_address(mylna_signal_restorer)), ~SignalSet{0}});
}

void take_over_signals() {
  ThreadSignals& signals = signals_of_thread;
  signals.actions = &process_actions;
  raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &signals.mask, sizeof(SignalSet));
  for (int signal = 1; signal <= kSignalCount; ++signal) {
    if ((signal_bit(signal) & kUnblockable) != 0) continue;
    raw_syscall(SYS_rt_sigaction, signal, nullptr, &process_actions[signal], sizeof(SignalSet));
    install_host_action(signal, process_actions[signal]);
  }
  set_host_mask(signals.mask);
}

void use_host_signal_stack(std::span<std::uint8_t> stack) {
  const stack_t wanted{stack.data(), 0, stack.size()};
  sigaltstack(&wanted, nullptr);
}

void set_host_mask(SignalSet mask) {
  mask = (mask | signals_of_thread.respite.postponed) & ~kFaultSignals;
  raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
}

void block_every_signal() {
  const SignalSet all = ~SignalSet{0};
  raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, nullptr, sizeof all);
}

bool set_host_mask_unless_pending(Thread& thread, SignalSet mask) {
  mask = (mask | signals_of_thread.respite.postponed) & ~kFaultSignals;
  const Call call{SYS_rt_sigprocmask, {SIG_SETMASK, address_of(&mask), 0, sizeof mask}};
  return mylna_interruptible_syscall(&thread.signal_pending, &call) != kRestart;
}

void die_of_signal(int signal) {
  // The kernel's core file would show the runtime, not the program.
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  set_host_action(signal, {});
  set_host_mask(~signal_bit(signal));
  raw_syscall(SYS_tgkill, getpid(), gettid(), signal);
  _exit(128 + signal);
}

}  // namespace mylna::os
