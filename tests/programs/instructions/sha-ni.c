// SHA extension instructions as built by -march=native.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it cannot run the SHA instructions
// NEEDS: sha_ni
#include <immintrin.h>
#include <stdio.h>

__attribute__((target("sha,sse4.1"), noinline)) static unsigned mix(int seed) {
  __m128i a = _mm_set_epi32(seed, 2, 3, 4), b = _mm_set_epi32(5, 6, seed, 8);
  __m128i w = _mm_sha256msg2_epu32(_mm_sha256msg1_epu32(a, b), b);
  return _mm_extract_epi32(_mm_sha256rnds2_epu32(a, b, w), 3);
}

int main(void) {
  volatile int seed = 41;
  printf("%08x\n", mix(seed));
  return 0;
}
