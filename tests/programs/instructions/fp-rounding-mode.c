// SSE arithmetic obeys fesetround, as interval arithmetic needs.
// BUILD: gcc -O2 -frounding-math -lm
// VALGRIND-DIFFERS: it ignores the rounding mode
#include <fenv.h>
#include <stdio.h>

int main(void) {
  volatile double top = 2, bottom = 7, low, high;
  fesetround(FE_DOWNWARD);
  low = top / bottom;
  fesetround(FE_UPWARD);
  high = top / bottom;
  fesetround(FE_TONEAREST);
  printf("%a %a\n", low, high);
  return low < high ? 0 : 1;
}
