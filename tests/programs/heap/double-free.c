// The second free is reported and ignored.
#include "support.h"

int main(void) {
  char* p = OPAQUE(malloc(24));  // @alloc
  free(OPAQUE(p));  // @free
  free(OPAQUE(p));  // EXPECT: InvalidFree in=free block=@alloc freed=@free says="0 bytes inside a block of size 24 free'd"
  KEEP(realloc(OPAQUE(p), 50));  // EXPECT: InvalidFree in=realloc freed=@free
  return 0;
}
