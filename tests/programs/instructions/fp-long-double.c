// long double keeps its 64-bit significand, its exponent range and its infinity.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it computes in 64 bits
#include <math.h>
#include <stdio.h>

int main(void) {
  volatile long double one = 1, three = 3, big = 1e300L, endless = HUGE_VALL;
  volatile unsigned long long odd = (1ull << 63) + 1;
  printf("%.20Lf\n", one / three);
  printf("%Lg\n", big * big);
  printf("%llu\n", (unsigned long long)((long double)odd * one));
  printf("infinite %d\n", isinf(endless) != 0);
  return 0;
}
