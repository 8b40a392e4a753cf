// A SIGSEGV that is sent while blocked is pending, and can be waited for.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it never blocks the signal
#include <signal.h>

#include "support.h"

int main(void) {
  sigset_t set, pending;
  sigemptyset(&set);
  sigaddset(&set, SIGSEGV);
  sigprocmask(SIG_BLOCK, &set, NULL);
  raise(SIGSEGV);
  CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGSEGV));
  CHECK(sigtimedwait(&set, NULL, &(struct timespec){0}) == SIGSEGV);
  CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGSEGV));
  return sigprocmask(SIG_UNBLOCK, &set, NULL);
}
