// A block allocated 20,000 calls deep has the right innermost callers.
#include "support.h"

NOINLINE static char* descend(int depth) {
  if (depth == 0) {
    return OPAQUE(malloc(5));  // @malloc
  }
  if (depth % 2 == 0) {
    return OPAQUE(descend(depth - 1) + 1) - 1;
  }
  return OPAQUE(descend(depth / 2 * 2) + 2) - 2;
}

int main(void) {
  volatile char* p = descend(OPAQUE(20000));
  p[5] = 1;  // EXPECT: InvalidWrite block=@malloc
  free((void*)p);
  return 0;
}
