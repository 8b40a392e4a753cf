// Lanes keep their own definedness through arithmetic, shuffles and shifts.
#include <emmintrin.h>

#include "support.h"

#define LANE(vector, index) ({ volatile __m128i stored = (vector); ((volatile uint32_t*)&stored)[index]; })

int main(void) {
  uint32_t* values = OPAQUE(malloc(16));
  values[0] = values[1] = values[3] = 0;
  const __m128i vector = _mm_loadu_si128((__m128i*)OPAQUE(values));
  DECIDE(LANE(_mm_add_epi32(vector, _mm_set1_epi32(3)), 3));
  DECIDE(LANE(_mm_add_epi32(vector, _mm_set1_epi32(3)), 2));  // EXPECT: UninitCondition
  DECIDE(LANE(_mm_shuffle_epi32(vector, 0x1b), 2));
  DECIDE(LANE(_mm_shuffle_epi32(vector, 0x1b), 1));  // EXPECT: UninitCondition
  DECIDE(LANE(_mm_srli_si128(vector, 8), 1));
  DECIDE(LANE(_mm_srli_si128(vector, 8), 0));  // EXPECT: UninitCondition
  DECIDE(LANE(_mm_unpacklo_epi32(vector, vector), 2));
  DECIDE(LANE(_mm_mul_ps((__m128)vector, (__m128)vector) == _mm_setzero_ps(), 0));
  free(values);
  return 0;
}
