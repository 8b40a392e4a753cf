// A new frame is undefined, whatever an earlier call left there.
#include "support.h"

NOINLINE static void fill(void) {
  volatile int values[100];
  for (int i = 0; i < 100; i++) values[i] = i;
}

NOINLINE static void inspect(void) {
  volatile int values[100];
  values[10] = 1;
  DECIDE(values[OPAQUE(10)]);
  DECIDE(values[OPAQUE(50)]);  // EXPECT: UninitCondition
}

int main(void) {
  fill();
  inspect();
  return 0;
}
