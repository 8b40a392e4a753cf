// The allocator's corners, used correctly.
#include <errno.h>
#include <malloc.h>

#include "support.h"

int main(void) {
  errno = 0;
  CHECK(OPAQUE(malloc(OPAQUE(1UL << 60))) == NULL && *(volatile int*)&errno == ENOMEM);
  CHECK(OPAQUE(calloc(OPAQUE(1UL << 40), 1UL << 40)) == NULL);
  char* p = NULL;
  for (size_t size = 1; size < 300000; size = size * 3 + 1) {
    p = OPAQUE(realloc(p, size));
    CHECK((uintptr_t)p % 16 == 0 && malloc_usable_size(p) >= size);
    memset(p, 'a', malloc_usable_size(p));
  }
  p = reallocarray(p, 3, 2);
  p[5] = 0;
  char* text = NULL;
  CHECK(asprintf(&text, "<%s>", p) == 7);
  puts(text);
  free(text);
  free(p);
  return 0;
}
