// The upper halves of ymm registers, permutations across halves, and byte shuffles.
// BUILD: {gcc,clang} {-O2,-O0} -mavx2
// NEEDS: avx2
#include <immintrin.h>

#include "support.h"

#define LANE(vector, index) ({ volatile __m256i stored = (vector); ((volatile uint32_t*)&stored)[index]; })

int main(void) {
  uint32_t* values = OPAQUE(malloc(32));
  memset(values, 0, 28);
  const __m256i vector = _mm256_loadu_si256((__m256i*)OPAQUE(values));
  DECIDE(LANE(vector, 6));
  DECIDE(LANE(vector, 7));  // EXPECT: UninitCondition
  DECIDE(LANE(_mm256_permute4x64_epi64(vector, 0x1b), 7));
  DECIDE(LANE(_mm256_permute4x64_epi64(vector, 0x1b), 1));  // EXPECT: UninitCondition
  DECIDE(LANE(_mm256_shuffle_epi8(vector, _mm256_set1_epi8(OPAQUE(0))), 7));
  DECIDE(LANE(_mm256_shuffle_epi8(vector, _mm256_set1_epi8(OPAQUE(15))), 4));  // EXPECT: UninitCondition
  uint64_t upper;
  __asm__ volatile("vmovdqu (%1), %%ymm1; vzeroupper; vextracti128 $1, %%ymm1, %%xmm1; vpextrq $1, %%xmm1, %0" : "=r"(upper) : "r"(values) : "xmm1", "memory");
  DECIDE(upper);
  free(values);
  return 0;
}
