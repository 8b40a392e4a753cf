#pragma once

#include <csetjmp>

#include "os/kernel.h"

// What the kernel would know of the calling thread, and the thread's end.
namespace mylna::os {

struct Task {
  Address clear_tid;
  bool shares_memory;
  std::jmp_buf* exit;  // null for a process's first thread
};
inline thread_local constinit Task task{};

// Whether this is a vfork child or its like. Reports and the tool's state are then its parent's.
inline bool shares_parents_memory() { return task.shares_memory; }
[[noreturn]] void leave_shared_memory(Thread& thread, int status);

long set_tid_address(Thread& thread, Address address);
long exit_thread(Thread& thread, int status);

}  // namespace mylna::os
