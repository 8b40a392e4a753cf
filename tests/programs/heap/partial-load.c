// An aligned word may hang over a block's end. The bytes outside are undefined.
#include "support.h"

int main(void) {
  char* p = OPAQUE(calloc(1, 11));
  const uint64_t word = *(volatile uint64_t*)(p + 8);
  DECIDE(word & 0xffffff);
  DECIDE(word >> 24);  // EXPECT: UninitCondition
  free(p);
  return 0;
}
