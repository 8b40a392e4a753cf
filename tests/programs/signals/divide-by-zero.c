// A fault in arithmetic names its line.
// EXIT: SIGFPE
#include "support.h"

int main(void) {
  KEEP(OPAQUE(7) / OPAQUE(0));  // EXPECT: FatalSignal signal=SIGFPE says="Integer divide by zero"
  return 0;
}
