// What realloc does with size 0 differs between C libraries.
#include "support.h"

int main(void) {
  char* p = OPAQUE(malloc(8));  // @alloc
  p = OPAQUE(realloc(p, OPAQUE(0)));  // EXPECT: ReallocSizeZero block=@alloc
  free(p);
  return 0;
}
