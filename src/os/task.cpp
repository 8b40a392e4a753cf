#include "os/task.h"

#include <linux/futex.h>
#include <unistd.h>

#include "base/raw_syscall.h"
#include "guest/memory.h"
#include "os/signals.h"
#include "os/termination.h"

namespace mylna::os {
namespace {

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

}  // namespace

void leave_shared_memory(Thread& thread, int status) {
  process().world.park(thread);
  _exit(status);
}

long set_tid_address(Thread& thread, Address address) {
  task.clear_tid = address;
  return thread.tid;
}

long exit_thread(Thread& thread, int status) {
  if (shares_parents_memory() || is_ending() || process().world.thread_count() == 1)
    return exit_process(thread, status);
  if (!set_host_mask_unless_pending(thread, ~SignalSet{0})) return kRestart;
  tool().on_thread_exit(thread);
  release_robust_futexes(thread.tid);
  if (process().world.remove(thread)) exit_at_once(thread, status);
  if (task.clear_tid != 0 && guest::write(task.clear_tid, 0))
    raw_syscall(SYS_futex, task.clear_tid, FUTEX_WAKE, 1);
  if (task.exit != nullptr) std::longjmp(*task.exit, 1);
  raw_syscall(SYS_exit, status);
  __builtin_unreachable();
}

}  // namespace mylna::os
