// Origins need no flag, and name the variable.
// BUILD: {gcc,clang} {-O0,-O2}
// VALGRIND-DIFFERS: its origins need a flag, and name the function
// LOG: It was in limits\[2\], of `int limits\[3\]`, declared at origin-names-variable.c:10
#include "support.h"

NOINLINE static void set_two(int* values) { values[0] = values[1] = 0; }

int main(void) {
  int limits[3];
  set_two(OPAQUE(&limits[0]));
  DECIDE(limits[2]);  // EXPECT: UninitCondition
  return 0;
}
