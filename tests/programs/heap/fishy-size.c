// A negative size is reported, and the allocation fails.
#include "support.h"

int main(void) {
  const long size = OPAQUE(-3L);
  CHECK(OPAQUE(malloc(size)) == NULL);  // EXPECT: FishyValue function=malloc says="value: -3"
  CHECK(OPAQUE(calloc(size, 1)) == NULL);  // EXPECT: FishyValue function=calloc
  char* p = OPAQUE(malloc(4));
  CHECK(OPAQUE(realloc(OPAQUE(p), size)) == NULL);  // EXPECT: FishyValue function=realloc
  free(p);
  return 0;
}
