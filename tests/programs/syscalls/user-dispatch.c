// With system call user dispatch, a call is a SIGSYS while the selector says so.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it hands the request to the kernel
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "support.h"

static volatile char selector;

static void emulate(int number, siginfo_t* info, void* context) {
  selector = SYSCALL_DISPATCH_FILTER_ALLOW;
  greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  CHECK(info->si_code == 2 && info->si_syscall == registers[REG_RAX] && (greg_t)info->si_call_addr == registers[REG_RIP]);
  registers[REG_RAX] = registers[REG_RDI] + 1;
}

int main(void) {
  const pid_t own = getpid();
  sigaction(SIGSYS, &(struct sigaction){.sa_sigaction = emulate, .sa_flags = SA_SIGINFO}, NULL);
  if (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0L, 0L, &selector) != 0) SKIP("no user dispatch");
  CHECK(syscall(SYS_getpid) == own);
  // A foreign call's arguments are not those of Linux's.
  selector = SYSCALL_DISPATCH_FILTER_BLOCK;
  CHECK(syscall(SYS_write, 41L, 1L, 1L) == 42);

  CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, syscall, 256L, &selector) == 0);
  selector = SYSCALL_DISPATCH_FILTER_BLOCK;
  CHECK(syscall(SYS_getpid) == own && syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, 0L, 0L, 0L, 0L) == 0);
  CHECK(getpid() == own && selector == SYSCALL_DISPATCH_FILTER_BLOCK);
  return 0;
}
