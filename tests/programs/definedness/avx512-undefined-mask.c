// An undefined bit of a write mask concerns its own element alone.
// BUILD: gcc -O2 -mavx512f
// NEEDS: avx512f
// VALGRIND-DIFFERS: it cannot run AVX-512
#include <immintrin.h>

#include "support.h"

int main(void) {
  float* in = OPAQUE(malloc(16 * sizeof *in));
  for (int i = 0; i < 3; i++) in[i] = i;
  const __mmask16 positive = _mm512_cmp_ps_mask(_mm512_loadu_ps(in), _mm512_setzero_ps(), _CMP_GT_OQ);
  int32_t out[16];
  _mm512_storeu_si512(out, _mm512_mask_blend_epi32(positive, _mm512_set1_epi32(OPAQUE(0)), _mm512_set1_epi32(OPAQUE(1))));
  CHECK(OPAQUE(&out[0])[0] == 0 && OPAQUE(&out[0])[2] == 1);
  DECIDE(OPAQUE(&out[0])[3]);  // EXPECT: UninitCondition
  free(in);
  return 0;
}
