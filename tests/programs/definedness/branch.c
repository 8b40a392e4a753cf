// A branch that the compiler wrote, on heap and on stack memory.
#include "support.h"

NOINLINE static void act(void) { KEEP(1); }

int main(void) {
  int* p = OPAQUE(malloc(sizeof *p));
  if (*p == 42) act();  // EXPECT: UninitCondition
  int local;
  if (*OPAQUE(&local) > 7) act();  // EXPECT: UninitCondition
  free(p);
  return 0;
}
