// Frames of run-time size are undefined each time they are made.
#include <alloca.h>

#include "support.h"

NOINLINE static void use(size_t size, int fill) {
  volatile char* area = alloca(size);
  if (fill) {
    for (size_t i = 0; i < size; i++) area[i] = 1;
    DECIDE(area[size / 2]);
  } else {
    DECIDE(OPAQUE(area)[size / 3]);  // EXPECT: UninitCondition
  }
}

int main(void) {
  use(OPAQUE(100000), OPAQUE(1));
  use(OPAQUE(100000), OPAQUE(0));
  return 0;
}
