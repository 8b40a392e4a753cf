// A call through a wild pointer.
// EXIT: SIGSEGV
// EXPECT-ANYWHERE: InvalidJump says="Address 0x1234 is not stack'd"
// EXPECT-ANYWHERE: FatalSignal signal=SIGSEGV
#include "support.h"

int main(void) {
  OPAQUE((void (*)(void))0x1234)
  ();
  return 0;
}
