// Registers get their definedness back after a handler that gave them the opposite.
#include <signal.h>
#include <sys/time.h>

#include "support.h"

static volatile sig_atomic_t fired;

static void on_alarm(int number) {
  __asm__ volatile("xor %%r8d, %%r8d; pxor %%xmm5, %%xmm5; mov %0, %%r9; movq %0, %%xmm6" : : "r"(sink) : "r8", "r9", "xmm5", "xmm6", "cc");
  fired++;
}

int main(void) {
  uint64_t after[4];
  KEEP(undefined());
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
  __asm__ volatile(
      "mov %2, %%r8; movq %2, %%xmm5; xor %%r9d, %%r9d; pxor %%xmm6, %%xmm6; movl $0, %0;"
      "1: cmpl $2, %0; jl 1b;"
      "mov %%r8, (%1); movq %%xmm5, 8(%1); mov %%r9, 16(%1); movq %%xmm6, 24(%1)" : "+m"(fired) : "r"(after), "r"(sink) : "r8", "r9", "xmm5", "xmm6", "cc", "memory");
  signal(SIGALRM, SIG_IGN);
  DECIDE(after[0]);  // EXPECT: UninitCondition
  DECIDE(after[1]);  // EXPECT: UninitCondition
  DECIDE(after[2]);
  DECIDE(after[3]);
  return 0;
}
