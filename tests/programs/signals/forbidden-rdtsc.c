// A program that forbids itself the time stamp counter does not forbid it to the runtime.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it reads the counter in a helper
#include <setjmp.h>
#include <signal.h>
#include <sys/prctl.h>

#include "support.h"

static sigjmp_buf back;

static void leave(int signal) { siglongjmp(back, 1); }

int main(void) {
  signal(SIGSEGV, leave);
  if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV, 0, 0, 0) != 0) SKIP("the counter cannot be forbidden");
  if (sigsetjmp(back, 1) == 0) {
    __asm__ volatile("rdtsc" : : : "rax", "rdx");
    return 1;
  }
  return prctl(PR_SET_TSC, PR_TSC_ENABLE, 0, 0, 0);
}
