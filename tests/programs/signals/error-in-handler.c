// A handler's frame is fresh, its siginfo is defined, and its stack leads back to the interrupted code.
#include <signal.h>

#include "support.h"

static void on_signal(int number, siginfo_t* info, void* context) {
  volatile int fresh[8];
  DECIDE(number + info->si_code + info->si_pid + ((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP]);
  DECIDE(fresh[OPAQUE(3)]);  // EXPECT: UninitCondition via=@raise
}

int main(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL);
  raise(SIGUSR1);  // @raise
  return 0;
}
