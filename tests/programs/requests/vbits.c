// Definedness bits can be read and set.
// MEMCHECK-ONLY: the requests do nothing elsewhere
#include <valgrind/memcheck.h>

#include "support.h"

int main(void) {
  uint64_t value = blur(0, 0x8100f0), bits = 0;
  CHECK(VALGRIND_GET_VBITS(&value, &bits, 8) == 1 && bits == 0x8100f0);
  bits = 0x0f;
  CHECK(VALGRIND_SET_VBITS(&value, &bits, 8) == 1);
  value = OPAQUE(value) << 12;
  CHECK(VALGRIND_GET_VBITS(&value, &bits, 8) == 1 && bits == 0xf000);
  char* p = OPAQUE(malloc(4));
  CHECK(VALGRIND_GET_VBITS(p, &bits, 8) == 3);
  free(p);
  return 0;
}
