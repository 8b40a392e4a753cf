// A handler's locals are uninitialised the first time that it runs on a static alternate stack.
#include <signal.h>

#include "support.h"

static char stack[1 << 16];

static void handler(int number) {
  int locals[8];
  volatile int* view = OPAQUE(locals);
  view[0] = number;
  DECIDE(view[0]);
  DECIDE(view[5]);  // EXPECT: UninitCondition
}

int main(void) {
  stack[0] = 'c';
  CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
  CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL) == 0);
  raise(SIGUSR1);
  CHECK(OPAQUE(stack)[0] == 'c');
  return 0;
}
