// Vectorised loops take one field of each element by multiplying the others by 0, or by masking and packing.
// BUILD: gcc -O2 -msse4.1
// NEEDS: sse4_1
// VALGRIND-DIFFERS: it smears all of these over the element
#include <immintrin.h>

#include "support.h"

static __m128i blurred(uint64_t value, uint64_t mask) { return _mm_set1_epi64x(blur(value, mask)); }

static __m128i opaque(__m128i vector) {
  __asm__ volatile("" : "+x"(vector));
  return vector;
}

static uint64_t low_word(__m128i vector) { return _mm_cvtsi128_si64(opaque(vector)); }

int main(void) {
  const __m128i pairs = blurred(0x0000000500000007, 0xFFFF0000FFFF0000);
  CHECK(low_word(_mm_madd_epi16(pairs, opaque(_mm_set1_epi32(3)))) == 0x0000000F00000015);
  CHECK(low_word(_mm_maddubs_epi16(pairs, opaque(_mm_set1_epi32(2)))) == 0x0000000A0000000E);
  CHECK(low_word(_mm_mulhi_epu16(pairs, opaque(_mm_set1_epi32(0x8000)))) == 0x0000000200000003);
  CHECK((uint16_t)low_word(_mm_mul_epu32(pairs, opaque(_mm_set1_epi32(3)))) == 21);
  DECIDE(low_word(_mm_madd_epi16(pairs, opaque(_mm_set1_epi16(3)))));  // EXPECT: UninitCondition

  const __m128i bytes = blurred(0x0000000500000007, 0x0000FF000000FF00);
  const uint64_t packed = low_word(_mm_packus_epi32(bytes, bytes));
  CHECK((packed & 0xFF00FF) == 0x050007);
  DECIDE(packed & 0xFF00);                                  // EXPECT: UninitCondition
  DECIDE(low_word(_mm_packs_epi32(bytes, bytes)) & 0x80);  // EXPECT: UninitCondition
  return 0;
}
