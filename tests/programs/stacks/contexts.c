// One faulty line is reported once for each of its callers.
// LOG: ERROR SUMMARY: 3 errors from 2 contexts
#include "support.h"

NOINLINE static void poke(volatile char* p) {
  KEEP(0);
  // EXPECT: InvalidWrite via=@first
  // EXPECT: InvalidWrite via=@second
  p[4] = 1;
}

int main(void) {
  char* p = OPAQUE(malloc(4));
  for (int i = 0; i < OPAQUE(2); i++) {
    poke(p);  // @first
  }
  poke(p);  // @second
  free(p);
  return 0;
}
