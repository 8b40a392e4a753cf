// The page below the break is mapped, whether or not malloc has moved the break.
// VALGRIND-DIFFERS: what lies there is the dynamic linker's, or nothing
#include "support.h"

int main(void) {
  free(OPAQUE(malloc(1)));
  volatile char* top = sbrk(0);
  KEEP(top[-4096]);
  CHECK(sbrk(8192) == top && sbrk(-4096) == top + 8192);
  top[4095] = 1;
  return 0;
}
