// With nouserintercepts, a malloc of the program's that injects failures runs, and the blocks behind it are checked.
// BUILD: gcc -O0
// ARGS: --soname-synonyms=somalloc=nouserintercepts
#include "support.h"

void* __libc_malloc(size_t size);
static volatile int refuses;

void* malloc(size_t size) { return refuses ? NULL : __libc_malloc(size); }

int main(void) {
  refuses = 1;
  CHECK(strdup(OPAQUE("text")) == NULL);
  refuses = 0;
  char* copy = strdup(OPAQUE("text"));
  KEEP(copy[5]);  // EXPECT: InvalidRead
  free(copy);
  return 0;
}
