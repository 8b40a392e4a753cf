#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <csignal>
#include <mutex>
#include <optional>

#include "os/kernel.h"

// The host's handlers only take note of a signal. The thread delivers it from the dispatcher, between
// two guest instructions, and until then keeps further signals blocked.
namespace mylna::os {

using SignalSet = std::uint64_t;
inline constexpr int kSignalCount = 64;
constexpr SignalSet signal_bit(int signal) { return SignalSet{1} << (signal - 1); }
inline constexpr SignalSet kUnblockable = signal_bit(SIGKILL) | signal_bit(SIGSTOP);
inline constexpr SignalSet kMemoryFaults = signal_bit(SIGSEGV) | signal_bit(SIGBUS);
// The host never blocks these, for the kernel would then end the process at a fault without a word. One that
// is sent while the guest blocks it is *held*: see held_signals.h.
inline constexpr SignalSet kFaultSignals =
    kMemoryFaults | signal_bit(SIGILL) | signal_bit(SIGFPE) | signal_bit(SIGTRAP);
inline constexpr std::uint64_t kHasRestorer = 0x04000000;
inline constexpr int kAutoDisarm = static_cast<int>(1U << 31);

// The kernel's struct sigaction.
struct SignalAction {
  static constexpr Address kDefault = 0, kIgnore = 1;
  Address handler;
  std::uint64_t flags;
  Address restorer;
  SignalSet mask;
};
using SignalActions = std::array<SignalAction, kSignalCount + 1>;

struct ReceivedSignal {
  siginfo_t info;
  std::uint64_t trap_number, error_code;  // of a fault
};

// At most one of each fault signal that was sent. Lock-free, since the host's handler may add one at any
// time.
class SentFaults {
 public:
  void put(const siginfo_t& info);
  // The lowest of `wanted`.
  std::optional<siginfo_t> take(SignalSet wanted);
  SignalSet set() const { return __atomic_load_n(&filled_, __ATOMIC_SEQ_CST); }

 private:
  siginfo_t& slot_of(SignalSet bit) { return slots_[std::popcount(kFaultSignals & (bit - 1))]; }

  SignalSet reserved_ = 0, filled_ = 0;
  std::array<siginfo_t, std::popcount(kFaultSignals)> slots_{};
};

// See timer_respite.h.
struct TimerRespite {
  SignalSet ticking;    // the signals that timers have sent
  SignalSet postponed;  // blocked by the host until `timer` expires
  int timer;
  int streak;  // of ticks that left the program no time
  std::chrono::steady_clock::time_point unmasked_at;
  bool came_at_once;  // a signal was waiting then
};

struct ThreadSignals {
  SignalActions* actions;
  SignalSet mask;
  stack_t alternate{nullptr, SS_DISABLE, 0};
  std::optional<SignalSet>
      waiting_mask;  // of a sigsuspend or its like, until the signal that ends it is delivered
  std::array<ReceivedSignal, 8> pending;  // without the fault signals
  int pending_count;
  SentFaults sent_faults;
  SignalSet awaited;  // the blocked fault signals that the present system call would notice
  TimerRespite respite;
  // Set by the handler that sent the thread out of the code cache.
  std::optional<tool::Recovery> recovery;
  std::optional<ReceivedSignal> fault;

  SignalSet effective_mask() const { return waiting_mask.value_or(mask); }
  SignalSet pending_set() const {
    SignalSet set = sent_faults.set();
    for (int index = 0; index < pending_count; ++index) set |= signal_bit(pending[index].info.si_signo);
    return set;
  }
  SignalSet held() const { return sent_faults.set() & effective_mask(); }
};
ThreadSignals& thread_signals();

// Host side, in host_signals.cpp.
void take_over_signals();
void use_host_signal_stack(std::span<std::uint8_t> stack);
void install_host_action(int signal, const SignalAction& action);
void set_host_mask(SignalSet mask);
// The fault signals too, so the caller must not touch the guest's memory or its shadow.
void block_every_signal();
// False if a signal is pending: the caller restarts its system call.
bool set_host_mask_unless_pending(Thread& thread, SignalSet mask);
[[noreturn]] void die_of_signal(int signal);

// The system calls, in signal_calls.cpp.
long set_signal_action(const Call& call);
long set_signal_mask(Thread& thread, const Call& call);
long set_alternate_stack(Thread& thread, Address wanted, Address old);
long wait_with_signal_mask(Thread& thread, const Call& call);
long list_pending_signals(const Call& call);
bool is_on_alternate_stack(Address sp);
void change_alternate_stack(Thread& thread, const stack_t& stack);
// Makes `mask` the guest's, once the host has it.
void adopt_signal_mask(Thread& thread, SignalSet mask);

// Frames, in signal_frame.cpp. False if the stack has no room.
bool enter_handler(Thread& thread, const ReceivedSignal& signal, const SignalAction& action);
long return_from_signal(Thread& thread);

// Delivery, in signal_delivery.cpp.
// The thread has come to the dispatcher through a host handler.
void complete_interruption(Thread& thread);
void deliver_pending_signals(Thread& thread);
// A signal that cannot be blocked or ignored.
void deliver_fault(Thread& thread, const ReceivedSignal& fault);
// As if the instruction at the thread's rip had faulted.
void raise_fault(Thread& thread, int signal, int code, Address address);
// The instruction there needs the byte at `address`, which cannot be executed.
void raise_fetch_fault(Thread& thread, Address address);

}  // namespace mylna::os
