// One undefined element spoils a sum that stays in a register, scalar or vector, to the loop's end.
// BUILD: {gcc,clang} {-O3,-O0}
#include "support.h"

NOINLINE static unsigned total(const unsigned* values, int count) {
  unsigned sum = 0;
  for (int i = 0; i < count; i++) sum += values[i];
  return sum;
}

int main(void) {
  const int count = OPAQUE(400000);
  unsigned* values = OPAQUE(calloc(count, sizeof *values));
  DECIDE(total(values, count));
  values[count / 2] = undefined();
  DECIDE(total(values, count));  // EXPECT: UninitCondition
  DECIDE(total(values, count / 2));
  free(values);
  return 0;
}
