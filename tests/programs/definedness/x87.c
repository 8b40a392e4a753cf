// Definedness follows values around the x87 stack, and a long double's padding is not part of it.
#include "support.h"

NOINLINE static void act(void) { KEEP(1); }

int main(void) {
  volatile long double* values = OPAQUE(malloc(3 * sizeof *values));
  values[0] = 1.5L;
  values[2] = values[0] * values[0];
  if (values[2] > 2) act();
  values[2] = values[0] + values[1];
  if (values[2] > 2) act();  // EXPECT: UninitCondition
  uint64_t top, below;
  const uint64_t noise = undefined();
  __asm__ volatile("fld1; fildq %2; fxch; fistpq %0; fistpq %1" : "=m"(top), "=m"(below) : "m"(noise) : "st", "st(1)");
  DECIDE(top);
  DECIDE(below);  // EXPECT: UninitCondition
  free((void*)values);
  return 0;
}
