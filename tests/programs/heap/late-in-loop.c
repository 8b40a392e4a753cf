// An overflow in the last round of a hot loop.
#include "support.h"

int main(void) {
  const int count = OPAQUE(1000000);
  volatile int* values = OPAQUE(malloc(count * sizeof *values));  // @alloc
  for (int i = 0; i <= count; i++) {
    KEEP(i);
    values[i] = i;  // EXPECT: InvalidWrite size=4 block=@alloc says="0 bytes after"
  }
  free((void*)values);
  return 0;
}
