// An origin survives copies, arithmetic and the freeing of its block.
// ARGS: --track-origins=yes
#include "support.h"

int main(void) {
  long* first = OPAQUE(malloc(64));  // @first
  long* second = OPAQUE(malloc(64));  // @second
  memcpy(second, first, OPAQUE(32));
  free(first);
  DECIDE(OPAQUE(second)[1] * 3 + 1);  // EXPECT: UninitCondition origin=@first says="created by a heap allocation"
  DECIDE(OPAQUE(second)[6]);  // EXPECT: UninitCondition origin=@second
  second = OPAQUE(realloc(second, 128));  // @grow
  DECIDE(second[12]);  // EXPECT: UninitCondition origin=@grow
  free(second);
  return 0;
}
