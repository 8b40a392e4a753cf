// Bits that an instruction leaves out do not reach its result, and their neighbours do.
// BUILD: gcc -O1 -mavx2 -mpclmul
// NEEDS: avx2 pclmulqdq
// VALGRIND-DIFFERS: it marks whole results for most of these
#include <immintrin.h>

#include "support.h"

static __m128i halves(uint64_t low, uint64_t high) { return _mm_set_epi64x(high, low); }
#define LOW(vector) _mm_cvtsi128_si64((__m128i)(vector))

int main(void) {
  const __m128 point = (__m128)halves(0x400000003F800000, blur(0x40000000, 0xFFFFFFFF00000000));
  DECIDE(LOW(_mm_dp_ps(point, point, 0x71)));
  DECIDE(LOW(_mm_dp_ps(point, point, 0xF1)) >> 32);
  DECIDE(LOW(_mm_dp_ps(point, point, 0xF1)));  // EXPECT: UninitCondition

  const __m128i half_set = halves(5, undefined());
  DECIDE(LOW(_mm_clmulepi64_si128(half_set, half_set, 0x00)));
  DECIDE(LOW(_mm_clmulepi64_si128(half_set, half_set, 0x10)));  // EXPECT: UninitCondition

  const __m128i text = halves(blur(0x642C6261, ~0ULL << 32), undefined());  // "ab,d"
  const __m128i comma = _mm_set1_epi8(',');
  const __m128i stop = _mm_set1_epi8('.');
  CHECK(_mm_cmpestri(comma, 1, text, OPAQUE(4), _SIDD_CMP_EQUAL_ANY) == 2);
  CHECK(_mm_cmpestri(stop, 1, text, OPAQUE(-4), _SIDD_CMP_EQUAL_ANY) == 16);
  CHECK(_mm_cmpestri(comma, 1, text, OPAQUE(16), _SIDD_CMP_EQUAL_ANY) == 2);
  CHECK(_mm_cmpistri(comma, text, _SIDD_CMP_EQUAL_ANY) == 2);
  DECIDE(_mm_cmpestri(stop, 1, text, OPAQUE(5), _SIDD_CMP_EQUAL_ANY) & 16);  // EXPECT: UninitCondition

  const __m256i table = _mm256_setr_epi32(1, 0, 0, 0, 0, 0, 0, 0);
  DECIDE(_mm256_cvtsi256_si32(_mm256_permutevar8x32_epi32(table, _mm256_set1_epi32(blur(0, ~7U)))));
  DECIDE(_mm256_cvtsi256_si32(_mm256_permutevar8x32_epi32(table, _mm256_set1_epi32(blur(0, 4)))));  // EXPECT: UninitCondition
  DECIDE(LOW(_mm_shuffle_epi8(half_set, halves(blur(0x8000, 0x7F70), 0))));
  DECIDE(LOW(_mm_blendv_epi8(halves(OPAQUE(2), 0), halves(OPAQUE(3), 0), halves(undefined(), 0))) & 2);
  DECIDE(LOW(_mm_blendv_epi8(halves(OPAQUE(2), 0), halves(OPAQUE(3), 0), halves(undefined(), 0))) & 1);  // EXPECT: UninitCondition

  DECIDE((unsigned __int128)blur(0, 0xFF) * OPAQUE(1000UL) >> 64);
  DECIDE((unsigned __int128)undefined() * OPAQUE(0UL) >> 64);
  DECIDE((unsigned __int128)undefined() * OPAQUE(1000UL) >> 64);  // EXPECT: UninitCondition
  DECIDE(LOW(_mm_sad_epu8(halves(undefined(), 0), comma)) >> 16);

  __m256 ones = (__m256)_mm256_set1_epi64x(undefined());
  __asm__("vcmptrueps %0, %0, %0" : "+x"(ones));
  DECIDE(_mm256_movemask_ps(ones));
  return 0;
}
