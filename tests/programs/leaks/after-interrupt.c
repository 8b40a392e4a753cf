// Ctrl-C still gives the summaries, and the process dies of it.
// EXIT: SIGINT
// LOG: HEAP SUMMARY
// LOG: LEAK SUMMARY
#include <signal.h>

#include "support.h"

NOINLINE static void allocate(void) {
  KEEP(malloc(77));  // EXPECT: DefinitelyLost bytes=77
}

int main(void) {
  allocate();
  forget_pointers();
  signal(SIGINT, SIG_DFL);
  raise(SIGINT);  // EXPECT: FatalSignal signal=SIGINT
  return 0;
}
