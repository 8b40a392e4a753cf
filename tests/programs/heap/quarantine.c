// A freed block is not handed out again soon.
#include "support.h"

int main(void) {
  volatile char* stale = OPAQUE(malloc(48));  // @alloc
  free((void*)OPAQUE(stale));  // @free
  for (int i = 0; i < 20000; i++) {
    void* other = OPAQUE(malloc(48));
    CHECK(other != stale);
    free(other);
  }
  stale[3] = 1;  // EXPECT: InvalidWrite block=@alloc freed=@free
  return 0;
}
