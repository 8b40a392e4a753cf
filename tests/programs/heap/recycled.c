// Memory that has passed through the quarantine is undefined from malloc, and zero from calloc.
#include "support.h"

int main(void) {
  for (int i = 0; i < 1000; i++) {
    char* p = OPAQUE(calloc(1, 60000));
    CHECK(p[0] == 0 && p[59999] == 0);
    memset(p, 1, 60000);
    free(OPAQUE(p));
  }
  char* p = OPAQUE(malloc(60000));
  DECIDE(p[30000]);  // EXPECT: UninitCondition
  free(p);
  return 0;
}
