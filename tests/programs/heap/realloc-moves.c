// realloc keeps contents and definedness, and always moves the block.
#include "support.h"

int main(void) {
  volatile char* old = OPAQUE(malloc(8));  // @alloc
  old[0] = 5;
  volatile char* grown = OPAQUE(realloc((void*)OPAQUE(old), 64));  // @grow
  CHECK(grown[0] == 5);
  DECIDE(grown[1]);  // EXPECT: UninitCondition
  DECIDE(grown[40]);  // EXPECT: UninitCondition
  KEEP(old[0]);  // EXPECT: InvalidRead block=@alloc freed=@grow
  volatile char* shrunk = OPAQUE(realloc((void*)grown, 4));  // @shrink
  CHECK(shrunk[0] == 5);
  shrunk[4] = 1;  // EXPECT: InvalidWrite block=@shrink says="0 bytes after a block of size 4"
  free((void*)shrunk);
  return 0;
}
