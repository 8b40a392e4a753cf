// An access before the heap's first blocks, or far behind its last, is an error and the program goes on.
#include "support.h"

int main(void) {
  volatile char* small = OPAQUE(malloc(100));
  KEEP(small[-40]);  // EXPECT: InvalidRead
  KEEP(small[500000]);  // EXPECT: InvalidRead
  volatile char* large = OPAQUE(malloc(1 << 20));
  KEEP(large[-24]);  // EXPECT: InvalidRead
  free((void*)small);
  free((void*)large);
  return 0;
}
