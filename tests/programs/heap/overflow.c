// Accesses just past and just before a live block.
#include "support.h"

int main(void) {
  volatile int* p = OPAQUE(malloc(4 * sizeof *p));  // @alloc
  p[3] = 1;
  p[4] = 1;  // EXPECT: InvalidWrite size=4 block=@alloc says="0 bytes after a block of size 16 alloc'd"
  KEEP(p[5]);  // EXPECT: InvalidRead size=4 block=@alloc says="4 bytes after a block of size 16 alloc'd"
  KEEP(p[-1]);  // EXPECT: InvalidRead size=4 block=@alloc says="4 bytes before a block of size 16 alloc'd"
  p[-2] = 1;  // EXPECT: InvalidWrite size=4 block=@alloc says="8 bytes before a block of size 16 alloc'd"
  free((void*)p);
  return 0;
}
