// Mask registers have a definedness bit per lane, and masked accesses touch only their lanes.
// BUILD: {gcc,clang} {-O2,-O0} -mavx512f -mavx512bw
// NEEDS: avx512f avx512bw
// VALGRIND-DIFFERS: it cannot run AVX-512
#include <immintrin.h>

#include "support.h"

NOINLINE static uint64_t zero_bytes(const char* text, uint64_t lanes) {
  return _mm512_cmpeq_epi8_mask(_mm512_maskz_loadu_epi8(lanes, text), _mm512_setzero_si512());
}

int main(void) {
  char* text = OPAQUE(malloc(40));
  _mm512_mask_storeu_epi8(text, OPAQUE((1UL << 36) - 1), _mm512_set1_epi8('a'));
  const uint64_t zeros = zero_bytes(text, OPAQUE((1UL << 40) - 1));
  DECIDE(zeros & ((1UL << 36) - 1));
  DECIDE(~zeros >> 40);
  DECIDE(zeros & (1UL << 37));  // EXPECT: UninitCondition
  _mm512_mask_storeu_epi8(text, OPAQUE(1UL << 40), _mm512_set1_epi8('a'));  // EXPECT: InvalidWrite
  __asm__ volatile("" : : "r"(text) : "memory");  // or the store is dead
  free(text);
  return 0;
}
