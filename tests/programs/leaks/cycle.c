// A lost ring has one definitely lost block, and the rest hang from it.
// LOG: definitely lost: 8 bytes in 1 blocks
// LOG: indirectly lost: 32 bytes in 4 blocks
#include "support.h"

NOINLINE static void make_ring(void) {
  void* volatile* nodes[5];
  for (int i = 0; i < OPAQUE(5); i++) {
    nodes[i] = OPAQUE(malloc(8));  // EXPECT: DefinitelyLost bytes=40 blocks=1
  }
  for (int i = 0; i < 5; i++) *nodes[i] = (void*)nodes[(i + 1) % 5];
}

int main(void) {
  make_ring();
  forget_pointers();
  return 0;
}
