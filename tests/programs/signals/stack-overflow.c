// Overflowing the stack raises SIGSEGV, which a handler on an alternate stack survives, twice.
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>

#include "support.h"

static sigjmp_buf back;
static char alternate[1 << 16];

static void on_fault(int number) {
  char here;
  siglongjmp(back, &here >= alternate && &here < alternate + sizeof alternate ? 1 : 2);
}

NOINLINE static int descend(int depth) {
  volatile char frame[100];
  frame[0] = depth;
  return descend(depth + 1) + frame[0];
}

int main(void) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
  if (limit.rlim_cur > 256 << 20) SKIP("the stack limit is too high");
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
  for (volatile int round = 0; round < 2; round++) {
    const int outcome = sigsetjmp(back, 1);
    if (outcome == 0) descend(0);  // ALLOW: InvalidWrite
    printf("handled on stack %d\n", outcome);
  }
  return 0;
}
