// A freed block is named with the stacks that freed and allocated it.
#include "support.h"

int main(void) {
  volatile long* p = OPAQUE(calloc(5, sizeof *p));  // @alloc
  free((void*)OPAQUE(p));  // @free
  KEEP(p[1]);  // EXPECT: InvalidRead size=8 block=@alloc freed=@free says="8 bytes inside a block of size 40 free'd"
  p[0] = 1;  // EXPECT: InvalidWrite size=8 block=@alloc freed=@free says="0 bytes inside"
  KEEP(p[5]);  // EXPECT: InvalidRead says="0 bytes after a block of size 40 free'd"
  return 0;
}
