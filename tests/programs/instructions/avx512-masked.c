// AVX-512 masked add and tail load.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it cannot run AVX-512
// NEEDS: avx512f
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((target("avx512f"), noinline)) static int total(const int* v, int n) {
  __m512i acc = _mm512_setzero_si512();
  for (int i = 0; i < n; i += 16) {
    __mmask16 live = n - i >= 16 ? 0xffff : (1u << (n - i)) - 1;
    acc = _mm512_add_epi32(acc, _mm512_maskz_loadu_epi32(live, v + i));
  }
  return _mm512_reduce_add_epi32(acc);
}

int main(void) {
  volatile int n = 37;
  int* v = malloc(n * sizeof *v);
  for (int i = 0; i < n; i++) v[i] = i;
  printf("%d\n", total(v, n));
  free(v);
  return 0;
}
