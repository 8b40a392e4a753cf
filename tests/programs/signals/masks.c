// Blocking, pending sets, sigsuspend, a handler's own mask and SA_RESETHAND.
#include <signal.h>

#include "support.h"

static char order[8];
static volatile int length;

static void inner(int number) { order[length++] = 'i'; }

static void outer(int number) {
  order[length++] = '(';
  raise(SIGUSR2);
  order[length++] = ')';
}

int main(void) {
  struct sigaction action = {.sa_handler = outer, .sa_flags = SA_RESETHAND};
  sigset_t blocked, pending, none;
  sigemptyset(&none);
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  sigaddset(&action.sa_mask, SIGUSR2);
  sigaction(SIGUSR1, &action, NULL);
  signal(SIGUSR2, inner);
  sigprocmask(SIG_BLOCK, &blocked, NULL);
  raise(SIGUSR1);
  CHECK(length == 0 && sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1));
  CHECK(sigsuspend(&none) == -1);
  CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && sigismember(&blocked, SIGUSR1) && !sigismember(&blocked, SIGUSR2));
  CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
  puts(order);
  return 0;
}
