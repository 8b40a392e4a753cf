#pragma once

#include "tools/helgrind/thread_state.h"

// The order that system calls give, and the memory that they touch. All of it uses libraries.
namespace mylna::helgrind {

void before_syscall(ThreadState& thread, const tool::Syscall& call);
void after_syscall(ThreadState& thread, const tool::Syscall& call, long result);

// Whether the thread's present call is the program's own. The C library guards its buffers in ways that are
// not followed.
bool is_programs_syscall(const ThreadState& thread);
void check_kernel_access(ThreadState& thread, Range range, AccessKind kind);

}  // namespace mylna::helgrind
