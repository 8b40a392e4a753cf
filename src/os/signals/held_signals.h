#pragma once

#include "os/signals/signals.h"

// The host cannot block the fault signals, so one that is sent may reach a thread that the guest meant to
// keep it from. It is then held: by the thread if it was sent to the thread, and otherwise by the process,
// until any thread can take it.
namespace mylna::os {

// A fault signal with this value only sends its thread to the dispatcher.
inline constexpr int kNudgeValue = 0x6E756467;
bool is_nudge(const siginfo_t& info);

// Those of the calling thread and of its process.
SignalSet sent_fault_signals();
std::optional<siginfo_t> take_sent_fault(SignalSet wanted);
// For a signal that a call has taken from the kernel's queue. One of our own stands for the held signal of
// its number, if there is one.
std::optional<siginfo_t> signal_for_guest(Thread& thread, const siginfo_t& dequeued);
// Passes on to the process what was sent to it and is blocked here, and wakes the threads that can take it.
void share_held_signals(Thread& thread);
// Makes a signal pending in the kernel again, for the thread or the process as it was sent.
void give_back_signal(const siginfo_t& info);
// The host must be blocking them.
void give_back_sent_faults(SignalSet wanted);
// For a thread that will deliver no more signals. It blocks them all.
void stop_taking_signals();
// In the child of a fork.
void forget_process_signals();

// As mylna_interruptible_syscall. The kernel has a stand-in for each held signal that the call asks about.
long syscall_with_held_signals(Thread& thread, const Call& call);
// kill and rt_sigqueueinfo.
long send_signal(Thread& thread, Call call);
// Learns from any call which signals a signalfd reads, and which are sent to single threads.
void note_signal_routes(const Call& call);

}  // namespace mylna::os
