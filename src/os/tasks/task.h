#pragma once

#include <csetjmp>

#include "os/confinement/user_dispatch.h"
#include "os/kernel.h"

// What the kernel would know of the calling thread, and the thread's end.
namespace mylna::os {

struct Task {
  Address clear_tid;
  // Tells apart the processes that share the memory. 0 is the one that owns it.
  int process;
  int home_process;  // the same, except during a vfork: then it is the suspended thread's
  // The kernel has made it with the guest's own flags, and it runs in the place of a suspended host thread.
  bool is_lent;
  UserDispatch dispatch;
  std::jmp_buf* exit;  // null for a process's first thread, and for a lent one
};
inline thread_local constinit Task task{};
// Whether another process has ever run in this memory. It spares the usual case a walk over the threads.
inline std::atomic<bool> has_lent_memory = false;

// Another thread's copy of a thread-local variable. All of them lie at the same distance from the Thread.
template <class T>
T& counterpart_in(Thread& other, T& own) {
  return *pointer_to<T>(address_of(&own) - address_of(Thread::current()) + address_of(&other));
}

// Whether this is a vfork child or its like. Reports and the tool's state are then its parent's.
inline bool shares_parents_memory() { return task.process != 0; }
[[noreturn]] void leave_shared_memory(Thread& thread, int status);

// Whether another process runs in this memory, and may go on when the calling one has ended.
bool has_memory_sharers();
// With the world stopped, before an exit or an exec: lets those go on, and returns whether there are any. The
// calling process's other threads stay stopped.
bool release_memory_sharers(Thread& thread);
// After an exec that has failed: the world is stopped as it was.
void recall_memory_sharers(Thread& thread);
// For a thread whose child has given it back. It stays parked if its own process is meanwhile on its way out.
void end_loan(Thread& thread, const Task& own_task);

long set_tid_address(Thread& thread, Address address);
long exit_thread(Thread& thread, int status);

}  // namespace mylna::os
