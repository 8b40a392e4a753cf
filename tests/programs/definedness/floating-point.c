// Scalar SSE arithmetic, conversions and comparisons.
#include "support.h"

NOINLINE static void act(void) { KEEP(1); }

int main(void) {
  volatile double* values = OPAQUE(malloc(2 * sizeof *values));
  values[0] = 1.5;
  if (values[0] * 2 > 1) act();
  volatile double sum = values[0] + values[1];
  if (sum > 1) act();  // EXPECT: UninitCondition
  DECIDE((long)(float)values[1]);  // EXPECT: UninitCondition
  free((void*)values);
  return 0;
}
