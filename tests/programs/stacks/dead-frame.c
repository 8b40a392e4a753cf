// A pointer into a frame that has returned.
#include "support.h"

NOINLINE static volatile int* escape(void) {
  volatile int values[200];
  values[0] = 1;
  return OPAQUE(&values[0]);
}

int main(void) {
  volatile int* stale = escape();
  KEEP(*stale);  // EXPECT: InvalidRead size=4 says="is on thread 1's stack" says="bytes below stack pointer"
  *stale = 2;  // EXPECT: InvalidWrite size=4 says="is on thread 1's stack"
  return 0;
}
