// The negated fused multiply-add forms must give the right sign of zero.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it gets the sign of zero wrong
// NEEDS: fma
#include <immintrin.h>
#include <stdio.h>

__attribute__((target("fma"), noinline)) static void show(double x, double y, double z) {
  __m128d a = _mm_set1_pd(x), b = _mm_set1_pd(y), c = _mm_set1_pd(z);
  printf("%g %g %g %g\n", _mm_cvtsd_f64(_mm_fmadd_pd(a, b, c)), _mm_cvtsd_f64(_mm_fmsub_pd(a, b, c)),
         _mm_cvtsd_f64(_mm_fnmadd_pd(a, b, c)), _mm_cvtsd_f64(_mm_fnmsub_pd(a, b, c)));
}

int main(void) {
  volatile double two = 2, three = 3, six = 6;
  show(two, three, six);
  show(two, three, -six);
  return 0;
}
