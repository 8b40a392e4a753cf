// A vector search may look past a terminator, into undefined bytes.
#include <emmintrin.h>

#include "support.h"

NOINLINE static unsigned zero_bytes(const char* text) {
  return _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_load_si128((const __m128i*)text), _mm_setzero_si128()));
}

int main(void) {
  char* text = OPAQUE(malloc(16));
  memcpy(text, "abcde", 6);
  DECIDE(zero_bytes(text));
  CHECK(__builtin_ctz(zero_bytes(text)) == 5);
  text[5] = 'f';
  DECIDE(zero_bytes(text));  // EXPECT: UninitCondition
  free(text);
  return 0;
}
