// A fault in arithmetic names its line.
// EXIT: SIGFPE
#include "support.h"

int main(void) {
  static volatile int dividend = 7, divisor;
  KEEP(dividend / divisor);  // EXPECT: FatalSignal signal=SIGFPE says="Integer divide by zero"
  return 0;
}
