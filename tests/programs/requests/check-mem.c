// A check reports, and returns, the first bad address.
#include <valgrind/memcheck.h>

#include "support.h"

int main(void) {
  char* p = OPAQUE(malloc(16));  // @alloc
  memset(p, 0, 5);
  CHECK(VALGRIND_CHECK_MEM_IS_DEFINED(p, 5) == 0 && VALGRIND_CHECK_MEM_IS_ADDRESSABLE(p, 16) == 0);
  uintptr_t bad = VALGRIND_CHECK_MEM_IS_DEFINED(p, 8);  // EXPECT: UninitCheck block=@alloc says="5 bytes inside"
  CHECK(bad == (uintptr_t)p + 5);
  bad = VALGRIND_CHECK_MEM_IS_ADDRESSABLE(p, 20);  // EXPECT: InvalidCheck says="0 bytes after"
  CHECK(bad == (uintptr_t)p + 16);
  free(p);
  return 0;
}
