// A fault ends the program with a report even though its signal is blocked, as all are in many worker threads.
// EXIT: SIGFPE
#include <signal.h>

#include "support.h"

int main(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  KEEP(OPAQUE(1) / OPAQUE(0));  // EXPECT: FatalSignal signal=SIGFPE
  return 0;
}
