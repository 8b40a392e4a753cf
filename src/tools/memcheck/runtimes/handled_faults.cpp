#include "tools/memcheck/runtimes/handled_faults.h"

#include <sys/syscall.h>

#include <algorithm>
#include <memory>

#include "base/signal_senders.h"
#include "guest/fetch.h"
#include "guest/memory.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/runtimes/runtime_code.h"

namespace mylna::memcheck {

struct WaitingFault {
  HeldError error;
  Address pc, sp, address;
  bool is_in_goroutine;
  Address frame = 0;
};

namespace {

// Unmapped memory has no shadow to say so, and is found by the fault.
std::optional<InvalidAccess> unmapped_access(const guest::Thread& thread, Address fault_address) {
  const guest::AddressSpace& space = checker().process.space;
  x86::Instruction instruction;
  if (!guest::fetch(space, thread.regs.rip, instruction)) return std::nullopt;
  for (const x86::Operand& operand : instruction.operands()) {
    const Address start = operand.index.type == x86::RegisterClass::kVector
                              ? fault_address
                              : thread.address_of(instruction, operand);
    if (operand.is_memory() && !(space.find(start) && space.find(start + operand.size - 1)))
      return InvalidAccess{start, operand.size, !operand.read};
  }
  return std::nullopt;
}

// The thread is about to go on after the handler.
bool was_meant(const guest::Thread& thread, const WaitingFault& fault) {
  // A crash handler may return too, to die of the same fault.
  if (thread.regs.rip == fault.pc) return !unmapped_access(thread, fault.address);
  // Go turns a crash in C code into a panic as well, but only a nil pointer into one that can be recovered.
  if (fault.is_in_goroutine) return fault.address < kPageSize;
  // A compiled function that expects a fault has its way out just behind the access.
  constexpr std::uint64_t kFixUpReach = 32;
  return is_generated(fault.pc) || (thread.sp() == fault.sp && thread.regs.rip - fault.pc <= kFixUpReach);
}

// After these the process may end without another word, or wait to be killed.
bool is_last_resort(std::uint64_t system_call) {
  switch (system_call) {
    case SYS_exit:
    case SYS_exit_group:
    case SYS_execve:
    case SYS_execveat:
    case SYS_fork:
    case SYS_vfork:
    case SYS_clone:
    case SYS_clone3:
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_nanosleep:
    case SYS_clock_nanosleep: return true;
    default: return sends_signal(system_call);
  }
}

}  // namespace

void note_access_fault(guest::Thread& thread, Address address, bool has_handler) {
  report_waiting_fault(thread);
  const auto access = unmapped_access(thread, address);
  if (!access) return;
  if (!has_handler || !excuses_runtimes()) return report_error(thread, *access);
  const bool is_in_goroutine =
      runtime_module_at(thread.regs.rip) == RuntimeModule::kGo && go_code_of(thread) == GoCode::kGoroutine;
  if (auto error = hold_error(thread, *access)) {
    state_of(thread).fault =
        new WaitingFault{std::move(*error), thread.regs.rip, thread.sp(), access->address, is_in_goroutine};
  }
}

void note_handler_entered(guest::Thread& thread, Address frame) {
  WaitingFault* fault = state_of(thread).fault;
  if (fault != nullptr && fault->frame == 0) fault->frame = frame;
}

void note_handler_returned(guest::Thread& thread, Address frame) {
  WaitingFault*& fault = state_of(thread).fault;
  if (fault == nullptr || fault->frame != frame) return;
  if (!was_meant(thread, *fault)) return report_waiting_fault(thread);
  delete std::exchange(fault, nullptr);
}

void report_abandoned_fault(guest::Thread& thread) {
  const WaitingFault* fault = state_of(thread).fault;
  if (fault == nullptr) return;
  const auto frames = thread.calls.frames();
  const bool in_handler = std::any_of(frames.rbegin(), frames.rend(), [fault](const guest::Frame& frame) {
    return frame.return_address == fault->pc + 1 && frame.sp() == fault->frame + sizeof(Address);
  });
  if (!in_handler) report_waiting_fault(thread);
}

void report_fault_before_call(guest::Thread& thread) {
  if (state_of(thread).fault == nullptr) return;
  is_last_resort(thread.gpr(x86::kRax)) ? report_waiting_fault(thread) : report_abandoned_fault(thread);
}

void report_waiting_fault(guest::Thread& thread) {
  const std::unique_ptr<WaitingFault> fault(std::exchange(state_of(thread).fault, nullptr));
  if (fault) report_error(*guest::Thread::current(), fault->error);
}

}  // namespace mylna::memcheck
