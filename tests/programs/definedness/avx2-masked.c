// Only the active lanes of masked accesses and gathers touch memory.
// BUILD: {gcc,clang} {-O2,-O0} -mavx2
// NEEDS: avx2
#include <immintrin.h>

#include "support.h"

NOINLINE static __m256i first_lanes(int count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

int main(void) {
  int* values = OPAQUE(malloc(5 * sizeof *values));
  const __m256i indices = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  _mm256_maskstore_epi32(values, first_lanes(OPAQUE(5)), indices);
  DECIDE(_mm256_movemask_epi8(_mm256_maskload_epi32(values, first_lanes(OPAQUE(5)))));
  DECIDE(_mm256_movemask_epi8(_mm256_mask_i32gather_epi32(indices, values, indices, first_lanes(OPAQUE(5)), 4)));
  _mm256_maskstore_epi32(values, first_lanes(OPAQUE(6)), indices);  // EXPECT: InvalidWrite
  // EXPECT: InvalidRead size=4 says="0 bytes after"
  KEEP(_mm256_movemask_epi8(_mm256_mask_i32gather_epi32(indices, values, indices, first_lanes(OPAQUE(6)), 4)));
  free(values);
  return 0;
}
