// A range that the program has named is described by that name.
#include <valgrind/memcheck.h>

#include "support.h"

static volatile char ring[64];

int main(void) {
  const int name = VALGRIND_CREATE_BLOCK(ring, sizeof ring, "ring buffer");
  VALGRIND_MAKE_MEM_NOACCESS(ring + 32, 32);
  ring[40] = 1;  // EXPECT: InvalidWrite says="40 bytes inside a ring buffer of size 64 client-defined"
  VALGRIND_DISCARD(name);
  ring[41] = 1;  // EXPECT: InvalidWrite says='41 bytes inside data symbol "ring"'
  return 0;
}
