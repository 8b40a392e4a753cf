// The first undefined value appears after a million defined ones.
// LOG: ERROR SUMMARY: 1 errors from 1 contexts
#include "support.h"

int main(void) {
  const int count = OPAQUE(1200000);
  int* values = OPAQUE(malloc(count * sizeof *values));
  for (int i = 0; i < count; i++) {
    if (i != 1000003) values[i] = i;
  }
  values = OPAQUE(values);
  for (int i = 0; i < OPAQUE(count); i++) {
    DECIDE(values[i]);  // EXPECT: UninitCondition
  }
  free(values);
  return 0;
}
