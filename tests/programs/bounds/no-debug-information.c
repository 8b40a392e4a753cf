// Globals are known by their symbols, and a frame ends at its canary or its return address.
// BUILD: {gcc,clang} -O1 -g0 {-fstack-protector-all,-fno-stack-protector} -U_FORTIFY_SOURCE
// VALGRIND-DIFFERS: it misses these
// EXPECT-ANYWHERE: InvalidRead says="0 bytes after data symbol"
// EXPECT-ANYWHERE: InvalidWrite says="of frame 1"
#include "support.h"

char first[16] = "a", second[16] = "b", copy[64];

NOINLINE static void overrun(void) {
  char local[16];
  memset(OPAQUE(&local[0]), 0, OPAQUE(64));
  _exit(0);
}

int main(void) {
  memcpy(copy, first, OPAQUE(17));
  overrun();
  return 1;
}
