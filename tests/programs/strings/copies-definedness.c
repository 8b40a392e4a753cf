// memcpy and memmove carry definedness at every length.
// BUILD: {gcc,clang} {-O2,-O0} -fno-builtin
// LOG: ERROR SUMMARY: 24 errors from 2 contexts
#include "support.h"

int main(void) {
  for (size_t size = 3; size < OPAQUE(600000); size = size * 3) {
    char* from = calloc(1, size);
    char* to = malloc(size + 1);
    from[size / 2] = undefined();
    memcpy(to, from, size);
    DECIDE(to[size / 2 - 1] | to[size / 2 + 1]);
    DECIDE(to[size / 2]);  // EXPECT: UninitCondition
    memmove(to + 1, to, size);
    DECIDE(to[size / 2] | to[size]);
    DECIDE(to[size / 2 + 1]);  // EXPECT: UninitCondition
    free(from);
    free(to);
  }
  return 0;
}
