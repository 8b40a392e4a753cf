// A crash handler that sends the signal again and returns: the access is reported before the death.
// EXIT: SIGSEGV
// LOG: Invalid write of size 4[\s\S]*Process terminating
#include <signal.h>

#include "support.h"

static void on_crash(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

int main(void) {
  signal(SIGSEGV, on_crash);
  // EXPECT: InvalidWrite size=4 says="Address 0x8 is not stack'd"
  // EXPECT: FatalSignal signal=SIGSEGV
  *OPAQUE((volatile int*)8) = 1;
  return 0;
}
