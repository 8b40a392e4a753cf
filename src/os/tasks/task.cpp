#include "os/tasks/task.h"

#include <linux/futex.h>
#include <unistd.h>

#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "os/signals/held_signals.h"
#include "os/signals/signals.h"
#include "os/signals/timer_respite.h"
#include "os/tasks/heartbeat.h"
#include "os/tasks/termination.h"

namespace mylna::os {
namespace {

constexpr int kNoProcess = -1;
// It has released those that share its memory, and is about to exit or to execute another program.
std::atomic<int> leaving_process = kNoProcess;

// The kernel would do this only after the thread has been joined, and its list may be gone by then.
void release_robust_futexes(int tid) {
  Address head_address = 0;
  std::size_t size = 0;
  raw_syscall(SYS_get_robust_list, 0, &head_address, &size);
  const auto head = guest::read<robust_list_head>(head_address);
  raw_syscall(SYS_set_robust_list, nullptr, sizeof(robust_list_head));
  if (!head) return;
  Address entry = address_of(head->list.next);
  for (int count = 0; (entry & ~1) != head_address && count < ROBUST_LIST_LIMIT; ++count) {
    const Address word = (entry & ~1) + head->futex_offset;
    const bool inherits_priority = (entry & 1) != 0;
    const auto next = guest::read<Address>(entry & ~1);
    auto owner = guest::read<std::uint32_t>(word);
    if (!next || !owner) return;
    const std::atomic_ref<std::uint32_t> futex(*pointer_to<std::uint32_t>(word));
    while (static_cast<int>(*owner & FUTEX_TID_MASK) == tid &&
           !futex.compare_exchange_weak(*owner, (*owner & FUTEX_WAITERS) | FUTEX_OWNER_DIED)) {
    }
    if (!inherits_priority) raw_syscall(SYS_futex, word, FUTEX_WAKE, 1);
    entry = *next;
  }
}

bool is_in_own_process(Thread& thread) { return counterpart_in(thread, task).process == task.process; }

int count_own_threads() {
  int count = 0;
  process().world.for_each_thread([&count](Thread& thread) { count += is_in_own_process(thread) ? 1 : 0; });
  return count;
}

// A thread that is suspended in vfork is still one of its process's.
bool is_last_of_process(Thread& self) {
  if (!has_lent_memory) return process().world.thread_count() == 1;
  bool is_last = true;
  process().world.for_each_thread([&](Thread& other) {
    is_last &= &other == &self ||
               (!is_in_own_process(other) && counterpart_in(other, task).home_process != task.process);
  });
  return is_last;
}

// The kernel does the rest, and the lender then retires the Thread.
[[noreturn]] void exit_lent_thread(Thread& thread, int status) {
  stop_taking_signals();
  process().world.park(thread);
  raw_syscall(SYS_exit, status);
  __builtin_unreachable();
}

}  // namespace

bool has_memory_sharers() { return has_lent_memory && count_own_threads() != process().world.thread_count(); }

bool release_memory_sharers(Thread& thread) {
  if (!has_memory_sharers()) return false;
  leaving_process = task.process;
  process().world.resume_except(thread, is_in_own_process);
  return true;
}

void recall_memory_sharers(Thread& thread) {
  process().world.stop_all_again(thread, is_in_own_process);
  leaving_process = kNoProcess;
  wake_all(leaving_process);
}

// The order matters: a release that comes after the wait finds the thread in its own process, and detains it.
void end_loan(Thread& thread, const Task& own_task) {
  task = own_task;
  thread.detained = 0;  // that was meant for the child
  wait_while_equal(leaving_process, task.process);
  process().world.unpark(thread);
}

void leave_shared_memory(Thread& thread, int status) {
  // Its other threads must not die with a lock in their hands.
  if (count_own_threads() > 1) {
    process().world.stop(thread);
    process().world.resume_except(thread, is_in_own_process);
  }
  process().world.park(thread);
  _exit(status);
}

long set_tid_address(Thread& thread, Address address) {
  if (task.is_lent) raw_syscall(SYS_set_tid_address, address);
  task.clear_tid = address;
  return thread.tid;
}

long exit_thread(Thread& thread, int status) {
  if (is_ending()) return exit_process(thread, status);
  if (!task.is_lent && is_last_of_process(thread)) return exit_process(thread, status);
  if (!set_host_mask_unless_pending(thread, ~SignalSet{0})) return kRestart;
  end_respite();
  if (task.is_lent) exit_lent_thread(thread, status);
  stop_heartbeat();
  tool().on_thread_exit(thread);
  release_robust_futexes(thread.tid);
  if (process().world.remove(thread)) exit_at_once(thread, status);
  if (task.clear_tid != 0 && guest::write(task.clear_tid, 0))
    raw_syscall(SYS_futex, task.clear_tid, FUTEX_WAKE, 1);
  stop_taking_signals();
  if (task.exit != nullptr) std::longjmp(*task.exit, 1);
  raw_syscall(SYS_exit, status);
  __builtin_unreachable();
}

}  // namespace mylna::os
