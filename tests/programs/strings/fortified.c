// _FORTIFY_SOURCE's variants are checked like the plain functions.
// BUILD: {gcc,clang} -O2 -D_FORTIFY_SOURCE=2
#include "support.h"

int main(void) {
  char local[64];
  char* text = OPAQUE(calloc(1, 20));  // @alloc
  memcpy(local, text, OPAQUE(20));
  DECIDE(OPAQUE(&local[0])[19]);
  DECIDE(OPAQUE(&local[0])[20]);  // EXPECT: UninitCondition
  memcpy(local, text, OPAQUE(21));  // EXPECT: InvalidRead block=@alloc
  KEEP(OPAQUE(&local[0]));
  free(text);
  return 0;
}
