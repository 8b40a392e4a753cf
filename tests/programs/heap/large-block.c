// A block of many pages has red zones and definedness like a small one.
#include "support.h"

int main(void) {
  const size_t size = 64 << 20;
  volatile char* p = OPAQUE(malloc(size));  // @alloc
  p[size / 2] = 1;
  DECIDE(p[size / 2]);
  DECIDE(p[size / 2 + 1]);  // EXPECT: UninitCondition
  DECIDE(p[size - 1]);  // EXPECT: UninitCondition
  p[size] = 1;  // EXPECT: InvalidWrite block=@alloc says="0 bytes after a block of size 67,108,864"
  free((void*)OPAQUE(p));  // @free
  KEEP(p[size / 4]);  // EXPECT: InvalidRead freed=@free
  return 0;
}
