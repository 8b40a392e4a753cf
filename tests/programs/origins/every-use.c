// Addresses, system calls and values that passed through a vector register all have origins.
// ARGS: --track-origins=yes
#include <emmintrin.h>
#include <fcntl.h>

#include "support.h"

int main(void) {
  static volatile char table[256];
  unsigned char* p = OPAQUE(malloc(32));  // @alloc
  const int out = open("/dev/null", O_WRONLY);
  KEEP(table[p[0]]);  // EXPECT: UninitValue origin=@alloc
  KEEP(write(out, p, 4));  // EXPECT: UninitBuffer origin=@alloc
  KEEP(lseek(out, p[1], SEEK_SET));  // EXPECT: UninitArgument origin=@alloc
  volatile __m128i copy = _mm_add_epi32(_mm_loadu_si128((__m128i*)p), _mm_set1_epi32(1));
  DECIDE(_mm_cvtsi128_si32(copy));  // EXPECT: UninitCondition origin=@alloc
  free(p);
  return 0;
}
