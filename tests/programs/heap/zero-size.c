// A block of no bytes is distinct, and has nothing to access.
#include "support.h"

int main(void) {
  volatile char* first = OPAQUE(malloc(0));  // @alloc
  char* second = OPAQUE(malloc(0));
  CHECK(first != NULL && first != second);
  first[0] = 1;  // EXPECT: InvalidWrite block=@alloc says="0 bytes after a block of size 0"
  free((void*)first);
  free(second);
  return 0;
}
